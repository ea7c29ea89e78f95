package judge

import (
	"time"

	"vlab/internal/record"
)

func unclaimed() Metric {
	return Metric{
		Name: "unclaimed", Only: withVIP(), shown: inRuns, rare: true, owed: true,
		Doc: "The longest time in which no node that clients can reach answered for the VIP, or had a route for it, from the fault to the end of the heal. " +
			"A client that arrives then finds nobody, even if those with an ARP entry are served. " +
			"It also counts the time in which a node under `ip_partition` answers, for such a client may get that node's MAC.",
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
