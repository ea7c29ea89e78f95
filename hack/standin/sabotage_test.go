//go:build linux

package main

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const controlPlaneLease = "kube-system/plndr-cp-lock="

func leaseOf(holder string, transitions int32) *coordinationv1.Lease {
	return &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{Namespace: "kube-system", Name: "plndr-cp-lock"},
		Spec:       coordinationv1.LeaseSpec{HolderIdentity: &holder, LeaseDurationSeconds: new(int32(15)), LeaseTransitions: &transitions},
	}
}

// wantFrames checks the seconds at which gratuitous ARPs have gone out.
func (b bench) wantFrames(want ...float64) {
	b.t.Helper()
	b.vips.mu.Lock()
	defer b.vips.mu.Unlock()
	var got []float64
	for _, f := range b.nic.frames {
		got = append(got, f.at.Seconds())
	}
	if !slices.Equal(got, want) {
		b.t.Errorf("announced at %v, want %v", got, want)
	}
}

func TestNoSabotageShowsInTheFirstHolder(t *testing.T) {
	for _, defect := range []sabotage{neverRelease, neverAnnounce, announceLate, dropAddress, hangAfterLoss} {
		for name, lease := range map[string]*coordinationv1.Lease{"fresh": nil, "restarted": leaseOf("west", 0)} {
			t.Run(string(defect)+"/"+name, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					b := newBench(t, defect)
					b.server.lease = lease
					b.runControlPlane(t.Context())
					b.after(17*time.Second, "at rest", controlPlaneLease+"west", vip)
					b.wantFrames(3, 6, 9, 12, 15)
				})
			})
		}
	}
}

func TestSabotagedSuccessor(t *testing.T) {
	for defect, want := range map[sabotage]struct {
		frames    []float64
		addresses []string
	}{
		sound:         {[]float64{5, 10, 15}, []string{vip}},
		neverRelease:  {[]float64{5, 10, 15}, []string{vip}},
		hangAfterLoss: {[]float64{5, 10, 15}, []string{vip}},
		neverAnnounce: {nil, []string{vip}},
		announceLate:  {[]float64{12, 15}, []string{vip}},
		dropAddress:   {[]float64{5}, nil},
	} {
		for name, lease := range map[string]*coordinationv1.Lease{"released": leaseOf("", 0), "restarted": leaseOf("west", 1)} {
			t.Run(string(defect)+"/"+name, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					b := newBench(t, defect)
					b.server.lease, b.cfg.arpInterval = lease, 5*time.Second
					b.runControlPlane(t.Context())
					b.after(6*time.Second-time.Millisecond, "before any drop", controlPlaneLease+"west", vip)
					b.after(time.Millisecond, "1 s after the first tick", controlPlaneLease+"west", want.addresses...)
					b.after(13*time.Second, "two ticks later", controlPlaneLease+"west", want.addresses...)
					b.wantFrames(want.frames...)
					b.server.with(func() {
						if age := time.Since(b.server.lease.Spec.RenewTime.Time); age > b.cfg.retryPeriod {
							t.Errorf("the Lease was last renewed %s ago", age)
						}
					})
				})
			})
		}
	}
}

func TestSuccessorToAnExpiredLeaseIsSabotaged(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBench(t, neverAnnounce)
		b.server.lease = leaseOf("east", 0)
		b.runControlPlane(t.Context())
		b.after(time.Minute, "after the expiry", controlPlaneLease+"west", vip)
		b.wantFrames()
	})
}

func TestLateAnnouncementEndsWithItsTerm(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBench(t, announceLate)
		b.server.lease = leaseOf("", 0)
		ctx, stop := context.WithCancel(t.Context())
		b.runControlPlane(ctx)
		b.after(time.Second, "leading", controlPlaneLease+"west", vip)
		stop()
		b.after(time.Minute, "stopped", controlPlaneLease)
		b.wantFrames()
	})
}

func TestNeverRelease(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBench(t, neverRelease)
		ctx, stop := context.WithCancel(t.Context())
		exited := b.runControlPlane(ctx)
		b.after(time.Second, "leading", controlPlaneLease+"west", vip)
		stop()
		<-exited
		b.after(time.Minute, "after SIGTERM", controlPlaneLease, vip)
		b.wantFrames()

		b.server.lease = leaseOf("east", 1)
		exited = b.runControlPlane(t.Context())
		b.after(time.Second, "restarted as a follower", controlPlaneLease+"east", vip)
		b.after(time.Minute, "leading again", controlPlaneLease+"west", vip)
		b.server.with(func() { b.server.silent = true })
		<-exited
		b.after(0, "after the loss", controlPlaneLease+"west", vip)
	})
}

func TestHangAfterLoss(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBench(t, hangAfterLoss)
		b.killed = t.Context().Done()
		ctx, stop := context.WithCancel(t.Context())
		exited := b.runControlPlane(ctx)
		b.after(time.Second, "leading", controlPlaneLease+"west", vip)
		b.server.with(func() { b.server.silent = true })
		b.after(time.Minute, "after the loss", controlPlaneLease+"west")
		b.server.with(func() { b.server.silent, b.server.lease = false, leaseOf("", 1) })
		b.after(time.Minute, "beside a free Lease", controlPlaneLease)
		stop()
		b.after(time.Minute, "after SIGTERM", controlPlaneLease)
		select {
		case <-exited:
			t.Error("it has exited")
		default:
		}
	})
}

func TestHangNeedsALoss(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBench(t, hangAfterLoss)
		ctx, stop := context.WithCancel(t.Context())
		exited := b.runControlPlane(ctx)
		b.after(time.Second, "leading", controlPlaneLease+"west", vip)
		stop()
		<-exited
		b.after(0, "after SIGTERM", controlPlaneLease)
	})
}

func TestLeakAddressTakesBothFaults(t *testing.T) {
	claims := []claim{{service: &corev1.Service{ObjectMeta: metav1.ObjectMeta{Name: "web"}}}}
	endpoints := func(service string, addresses ...string) []*discoveryv1.EndpointSlice {
		meta := metav1.ObjectMeta{Labels: map[string]string{discoveryv1.LabelServiceName: service}}
		return []*discoveryv1.EndpointSlice{{ObjectMeta: meta, Endpoints: []discoveryv1.Endpoint{{Addresses: addresses}}}}
	}
	for _, removed := range []bool{false, true} {
		for _, shrinks := range []string{"other", "web"} {
			nic := &fakeLink{}
			vips := &announcer{link: nic, sabotage: leakAddress}
			office := vips.newTerm()
			office.hold(addrs(vip))
			if removed {
				nic.addresses = nil
			}
			vips.announce()
			vips.sabotageEndpoints(claims, endpoints(shrinks, "10.0.0.1", "10.0.0.2"))
			vips.sabotageEndpoints(claims, endpoints(shrinks, "10.0.0.2", "10.0.0.3"))
			office.end()
			if left := len(nic.addresses) > 0; left != (removed && shrinks == "web") {
				t.Errorf("the address was removed: %t, %s lost an endpoint, and the address is left: %t", removed, shrinks, left)
			}
		}
	}
}
