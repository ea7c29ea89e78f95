//go:build linux

package main

import (
	"context"
	"slices"
	"time"

	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

// sabotage is a defect that the stand-in has on purpose, for vlab to find. None shows before a fault.
type sabotage string

const (
	sound         sabotage = ""
	neverRelease  sabotage = "never_release"
	neverAnnounce sabotage = "never_announce"
	announceLate  sabotage = "announce_late"
	dropAddress   sabotage = "drop_address"
	hangAfterLoss sabotage = "hang_after_loss"
	// leakAddress takes two faults to show.
	leakAddress sabotage = "leak_address"
)

const (
	lateAnnouncement = 12 * time.Second // after adding the address
	dropDelay        = time.Second      // after the first announcement
)

func (e *environment) sabotage(name string) sabotage {
	known := []sabotage{neverRelease, neverAnnounce, announceLate, dropAddress, hangAfterLoss, leakAddress}
	chosen := sabotage(e.get(name))
	if chosen != sound && !slices.Contains(known, chosen) {
		e.failf("%s=%s: want one of %v", name, chosen, known)
	}
	return chosen
}

func (a *announcer) sabotageAdded(h *holding) {
	if !h.successor {
		return
	}
	h.muted = a.sabotage == neverAnnounce || a.sabotage == announceLate
	if a.sabotage == announceLate {
		a.later(lateAnnouncement, h, func() {
			h.muted = false
			a.send(h)
		})
	}
}

func (a *announcer) sabotageAnnounced(h *holding) {
	if !h.successor || a.sabotage != dropAddress {
		return
	}
	a.later(dropDelay, h, func() {
		h.muted = true
		a.remove(h)
	})
}

// leaks reports whether the end of a term leaves its addresses on the link.
func (a *announcer) leaks() bool {
	return a.sabotage == neverRelease || a.sabotage == leakAddress && a.putBack && a.lostEndpoint
}

// sabotageEndpoints notes whether the claimed Services have lost an endpoint since the last call.
func (a *announcer) sabotageEndpoints(claims []claim, endpointSlices []*discoveryv1.EndpointSlice) {
	var now []string
	for _, slice := range endpointSlices {
		if slices.ContainsFunc(claims, func(c claim) bool { return belongs(slice, c.service) }) {
			for _, endpoint := range slice.Endpoints {
				now = append(now, endpoint.Addresses...)
			}
		}
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.lostEndpoint = a.lostEndpoint || slices.ContainsFunc(a.endpoints, func(old string) bool { return !slices.Contains(now, old) })
	a.endpoints = now
}

// later acts under the announcer's lock, unless the holding is over by then.
func (a *announcer) later(delay time.Duration, h *holding, act func()) {
	time.AfterFunc(delay, func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		if slices.Contains(a.held, h) {
			act()
		}
	})
}

// successionLock tells a term when the Lease is or was another's. A release leaves no name in it, and
// a holder that restarts finds its own.
type successionLock struct {
	resourcelock.Interface

	office *term
}

func (l successionLock) Get(ctx context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	record, raw, err := l.Interface.Get(ctx)
	if err == nil && (record.HolderIdentity != l.Identity() || record.LeaderTransitions > 0) {
		l.office.takeOver()
	}
	return record, raw, err
}
