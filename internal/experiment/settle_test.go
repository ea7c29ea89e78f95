package experiment

import (
	"testing"
	"time"

	"vlab/internal/agent"
	"vlab/internal/balancer"
)

// Behind ECMP, most requests get past a lost next hop.
func TestSettleOutlastsLuckWithNextHops(t *testing.T) {
	e := Experiment{VIP: &balancer.VIP{Nodes: []string{"a", "b", "c"}}}
	e.Clients = Clients{{Load: agent.Load{Every: time.Second}}}
	for routed, want := range map[bool]time.Duration{false: 5 * time.Second, true: 35 * time.Second} {
		if e.VIP.Routed = routed; e.Settle() != want {
			t.Errorf("routed = %t: got %s, want %s", routed, e.Settle(), want)
		}
	}
}
