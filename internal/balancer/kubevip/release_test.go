package kubevip

import (
	"errors"
	"net/netip"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"

	"vlab/internal/kube"
	"vlab/internal/predict"
)

func installOf(t *testing.T, version string) Install {
	t.Helper()
	release, err := ReleaseOf(version)
	if err != nil {
		t.Fatal(err)
	}
	timers := Timers{Lease: 5 * time.Second, Renew: 3 * time.Second, Retry: time.Second, ARP: time.Second}
	return Install{Timers: timers, Release: release, ServicesLease: ServicesLease, APILease: ControlPlaneLease, Addresses: []netip.Addr{netip.MustParseAddr("192.0.2.10")}}
}

func TestTagsNameReleases(t *testing.T) {
	for tag, want := range map[string]string{
		"v0.8.9": "v0.8.9", "1.2.3": "v1.2.3", "v0.8.10-eks-a-1": "v0.8.10", "v1.1.0-rc.0": "v1.1.0",
		"latest": "", "v1": "", "v0.8": "", "20260101": "", "1a2b3c": "", "1.2.3.4": "", "": "",
	} {
		if got, _ := ParseVersion(tag); got != want {
			t.Errorf("%q names %q, want %q", tag, got, want)
		}
	}
}

func TestAServiceAsksAsItsReleaseUnderstands(t *testing.T) {
	for version, want := range map[string][2]string{"v0.5.11": {"192.0.2.10", ""}, "v0.5.12": {"", "192.0.2.10"}} {
		service := core.Service("web", "shop").WithSpec(core.ServiceSpec())
		installOf(t, version).Expose(service)
		if got := [2]string{kube.ValueOf(service.Spec.LoadBalancerIP), service.Annotations["kube-vip.io/loadbalancerIPs"]}; got != want {
			t.Errorf("%s: loadBalancerIP and the annotation are %q, want %q", version, got, want)
		}
		if service.Spec.LoadBalancerClass != nil {
			t.Errorf("%s: an install without a class asks for %q", version, *service.Spec.LoadBalancerClass)
		}
	}
}

func TestTheAPIServersARPIntervalIsFixedAtFirst(t *testing.T) {
	for version, want := range map[string]time.Duration{"v0.8.9": 3 * time.Second, "v0.8.10": time.Second} {
		in := installOf(t, version)
		in.OfAPI = true
		if got := in.VIP().Announce; got != want {
			t.Errorf("%s announces every %s, want %s", version, got, want)
		}
	}
}

func TestAnOldHolderKeepsTheAddressForAsLongAsItsReleaseWaits(t *testing.T) {
	for version, want := range map[string]time.Duration{"v0.8.4": 46 * time.Second, "v0.8.5": 14 * time.Second, "v0.8.8": 7 * time.Second} {
		if got := installOf(t, version).VIP().Failover(predict.Situation{}).Thaw.High; got != want {
			t.Errorf("%s gives up after at most %s, want %s", version, got, want)
		}
	}
}

func TestCheckTwin(t *testing.T) {
	var plain, forced corev1.Service
	forced.Annotations = map[string]string{electionAnnotation: "true"}
	global, perService := installOf(t, "v1.2.2"), installOf(t, "v1.2.2")
	perService.PerService = true
	if global.CheckTwin(&forced) == nil {
		t.Error("a Service with an election of its own is measured under the global one")
	}
	if err := errors.Join(global.CheckTwin(&plain), perService.CheckTwin(&forced), installOf(t, "v1.2.1").CheckTwin(&forced)); err != nil {
		t.Error(err)
	}
}
