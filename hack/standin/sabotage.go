//go:build linux

package main

import (
	"context"
	"slices"
	"time"

	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

// sabotage is a defect that the stand-in has on purpose, for vlab to find. None shows before a failover.
type sabotage string

const (
	sound         sabotage = ""
	neverRelease  sabotage = "never_release"
	neverAnnounce sabotage = "never_announce"
	announceLate  sabotage = "announce_late"
	dropAddress   sabotage = "drop_address"
	hangAfterLoss sabotage = "hang_after_loss"
)

const (
	lateAnnouncement = 12 * time.Second // after adding the address
	dropDelay        = time.Second      // after the first announcement
)

func (e *environment) sabotage(name string) sabotage {
	known := []sabotage{neverRelease, neverAnnounce, announceLate, dropAddress, hangAfterLoss}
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
