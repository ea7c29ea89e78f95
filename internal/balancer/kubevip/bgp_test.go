package kubevip

import (
	"maps"
	"net/netip"
	"slices"
	"testing"
	"time"

	core "k8s.io/client-go/applyconfigurations/core/v1"

	"vlab/internal/agent"
	"vlab/internal/balancer"
	"vlab/internal/bgp"
	"vlab/internal/cluster"
	"vlab/internal/monitor"
	"vlab/internal/predict"
)

func TestUnderBGPEachVIPHasItsOwnElectionOrNone(t *testing.T) {
	in := installOf(t, "v1.2.3")
	in.BGP, in.ServicesLease = &bgp.Timers{Hold: 9 * time.Second, Keepalive: 3 * time.Second}, ""
	if vip := in.VIP(); !vip.Routed || !vip.ECMP || !vip.NoLease || vip.Announce != 0 || vip.Period != 3*time.Second {
		t.Errorf("the Services' VIP is %+v", vip)
	}
	in.OfAPI = true
	if vip := in.VIP(); !vip.Routed || vip.ECMP || vip.NoLease {
		t.Errorf("the API server's VIP is %+v", vip)
	}
}

func TestAHolderMustBeTheOnlyNextHopInEveryFamily(t *testing.T) {
	for _, c := range []struct {
		ipv4, ipv6 []string
		alone      bool
	}{
		{[]string{"a"}, []string{"a"}, true},
		{[]string{"a"}, []string{}, false},
		{[]string{"a"}, []string{"a", "b"}, false},
		{[]string{"b"}, []string{"b"}, false},
	} {
		seen := monitor.New(nil)
		seen.See(monitor.Router, agent.Message{At: 1, NextHops: &c.ipv4})
		seen.See(monitor.Router, agent.Message{At: 2, NextHops: &c.ipv6, IPv6: true})
		if _, err := (routed{&bgp.Driver{Env: balancer.Env{Monitor: seen}}}).heldAlone("a"); (err == nil) != c.alone {
			t.Errorf("with the routes %q and %q: %v", c.ipv4, c.ipv6, err)
		}
	}
}

func TestAServiceAsksForBothFamilies(t *testing.T) {
	in, service := installOf(t, "v1.2.3"), core.Service("web", "shop").WithSpec(core.ServiceSpec())
	in.Addresses = append(in.Addresses, netip.MustParseAddr("2001:db8::a"))
	if in.Expose(service); service.Annotations[addressAnnotation] != "192.0.2.10,2001:db8::a" {
		t.Errorf("the annotations are %q", service.Annotations)
	}
}

func TestInIPv6OnlyTheLeaseIsPredictedWhileTheOldHolderAnswers(t *testing.T) {
	for family, want := range map[cluster.Family][]string{
		cluster.IPv4: {"arp_move", "takeover", "unclaimed"},
		cluster.Dual: {"takeover"},
	} {
		in := installOf(t, "v1.2.3")
		in.Family = family
		vip := in.VIP()
		m := vip.Freeze(predict.Situation{Balancer: vip, Holder: true, Candidates: 1})
		if got := slices.Sorted(maps.Keys(m.Bands)); !slices.Equal(got, want) {
			t.Errorf("%s has bands for %q, want %q", family, got, want)
		}
	}
}
