package judge

import (
	"time"

	"vlab/internal/record"
)

func unclaimed() Metric {
	return Metric{
		Name: "unclaimed", Only: withVIP(), shown: inRuns, rare: true, owed: true,
		Doc: "The longest time in which no reachable node answered for the virtual IP. " +
			"A client that arrives in this time finds no node, even if clients with a cached ARP entry are still served. " +
			"Under BGP, it is the time without a route to a reachable node. " +
			"The time in which a node under `ip_partition` answers counts too, because a new client may get that node's MAC address. " +
			"It covers the time from the fault to the end of the heal.",
		gauge: inEachFamily(func(c *Claims) gauge { return unclaimedGauge{c} }),
	}
}

type unclaimedGauge struct{ claims *Claims }

func (g unclaimedGauge) see(e record.Event) { g.claims.See(e) }

func (g unclaimedGauge) value() Value {
	if reason := g.claims.unseen(); reason != "" {
		return Value{Missing: reason}
	}
	var longest time.Duration
	for _, gap := range g.claims.Gaps() {
		if reason := gap.endless(g.claims.run); reason != "" {
			return Value{Missing: reason}
		}
		longest = max(longest, gap.To.Sub(gap.From))
	}
	return seconds(longest)
}
