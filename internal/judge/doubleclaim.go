package judge

import (
	"time"

	"vlab/internal/agent"
)

func doubleClaim() Metric {
	return Metric{
		Name: "double_claim", Only: onLink(), shown: inRuns, owed: true,
		Doc: "How long two nodes claimed the virtual IP at the same time. A node counts if clients can reach it, or if it is under `ip_partition`. " +
			"Any other node that is cut off counts for as long as the last announcement is its own. " +
			"It covers the time from the fault to the end of the heal.",
		gauge: ofClaims(longestDoubleClaim),
	}
}

func longestDoubleClaim(c *Claims) Value {
	if reason := c.unseen(); reason != "" {
		return Value{Missing: reason}
	}
	doubles := c.Doubles()
	return worstInjection(injectionsOf(c.run), func(in injection) (Value, bool) {
		var total time.Duration
		var last agent.Time
		for _, d := range doubles {
			// One that goes on through the next injection stays with the one that it began in.
			if !in.spans(d.From) && d.From != last {
				continue
			}
			if reason := d.endless(c.run); reason != "" {
				return Value{Missing: reason}, true
			}
			total, last = total+d.To.Sub(d.From), d.To
		}
		return seconds(total), true
	})
}
