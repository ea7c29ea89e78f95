package judge

import "time"

func unclaimed() Metric {
	return Metric{
		Name: "unclaimed", Only: withVIP(), shown: inRuns, rare: true, owed: true,
		Doc: "The longest time in which no reachable node answered for the virtual IP. " +
			"A client that arrives in this time finds no node, even if clients with a cached ARP entry are still served. " +
			"Under BGP, it is the time without a route to a reachable node. " +
			"The time in which a node under `ip_partition` answers counts too, because a new client may get that node's MAC address. " +
			"It covers the time from the fault to the end of the heal.",
		gauge: ofClaims(longestGap),
	}
}

func longestGap(c *Claims) Value {
	if reason := c.unseen(); reason != "" {
		return Value{Missing: reason}
	}
	var longest time.Duration
	for _, gap := range c.Gaps() {
		if reason := gap.endless(c.run); reason != "" {
			return Value{Missing: reason}
		}
		longest = max(longest, gap.To.Sub(gap.From))
	}
	return seconds(longest)
}
