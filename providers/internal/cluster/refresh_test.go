package cluster

import (
	"net/netip"
	"strings"
	"testing"

	"vlab/internal/docker"
	"vlab/plan"
	"vlab/providers/internal/attr"
)

// The scripts in e2e cause the common cases for real. This table has the order among all of them.
func TestDriftInDocker(t *testing.T) {
	r := &plan.Resource{ID: "id", Args: Provider{}.Type().Args.Defaults(), Computed: Provider{}.Type().Computed.Defaults()}
	attr.Nodes.Set(r.Computed, []string{"control-plane", "east"})
	attr.Containers.Set(r.Computed, map[string]string{"control-plane": "k-control-plane", "east": "k-worker"})
	c := resourceOf(r)
	addresses.Set(c.Computed, map[string]string{"control-plane": "10.0.0.2", "east": "10.0.0.3"})
	ipv6Addresses.Set(c.Computed, map[string]string{"control-plane": "fd00::2", "east": "fd00::3"})
	stop := func(s *inspection, squatter string) {
		s.containers[1].State = "exited"
		if delete(s.addresses, "k-worker"); squatter != "" {
			s.addresses[squatter] = ips("10.0.0.3")
		}
	}
	for title, tc := range map[string]struct {
		edit   func(*inspection)
		repair plan.Action
		reason string
	}{
		"untouched":          {func(*inspection) {}, plan.Keep, ""},
		"a visitor":          {func(s *inspection) { s.addresses["mine"] = ips("10.0.0.9") }, plan.Keep, ""},
		"all gone":           {func(s *inspection) { *s = inspection{} }, plan.Create, "deleted outside vlab"},
		"one gone":           {func(s *inspection) { s.containers = s.containers[:1] }, plan.Replace, `"east" was deleted`},
		"network pruned":     {func(s *inspection) { stop(s, ""); s.addresses = nil }, plan.Replace, "network was deleted"},
		"stopped":            {func(s *inspection) { stop(s, "") }, plan.Update, `not running: "east"`},
		"paused":             {func(s *inspection) { s.containers[1].State = "paused" }, plan.Update, `not running: "east"`},
		"address taken":      {func(s *inspection) { stop(s, "mine") }, plan.Replace, "the container mine has its address"},
		"taken by own probe": {func(s *inspection) { stop(s, "vlab-id-probe-outside") }, plan.Update, "not running"},
		"new IPv6 address":   {func(s *inspection) { s.addresses["k-worker"] = ips("10.0.0.3", "fd00::7") }, plan.Update, `new addresses: "east"`},
		"IPv6 address taken": {func(s *inspection) { stop(s, ""); s.addresses["mine"] = ips("10.0.0.9", "fd00::3") }, plan.Replace, "mine has its address"},
		"new address":        {func(s *inspection) { s.addresses["k-worker"] = ips("10.0.0.7") }, plan.Update, `new addresses: "east"`},
	} {
		t.Run(title, func(t *testing.T) {
			s := inspection{
				[]docker.Container{{Name: "k-control-plane", State: "running"}, {Name: "k-worker", State: "running"}},
				map[string][]netip.Addr{"k-control-plane": ips("10.0.0.2", "fd00::2"), "k-worker": ips("10.0.0.3", "fd00::3")},
			}
			tc.edit(&s)
			if got := s.drift(c); got.Repair != tc.repair || !strings.Contains(got.Reason, tc.reason) || got.Down != (tc.repair == plan.Update) {
				t.Errorf("got %+v, want %q with %q", got, tc.repair, tc.reason)
			}
		})
	}
}

func ips(texts ...string) (all []netip.Addr) {
	for _, text := range texts {
		all = append(all, netip.MustParseAddr(text))
	}
	return all
}
