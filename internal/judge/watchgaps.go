package judge

import (
	"slices"
	"time"

	"vlab/internal/agent"
	"vlab/internal/record"
)

// watchGaps has the moments at which vlab's watches of the API server caught up after a gap.
type watchGaps []agent.Time

func (g *watchGaps) see(e record.Event) {
	if e.CaughtUp {
		*g = append(*g, e.At)
	}
}

// blur reports whether something that the API server reported at a time had happened in a gap.
func (g *watchGaps) blur(at agent.Time) bool {
	const burst = 250 * time.Millisecond // what a watch has missed arrives together
	return slices.ContainsFunc(*g, func(end agent.Time) bool { return at.Sub(end).Abs() <= burst })
}

// blurred is the value of a metric that depends on the time of such a thing.
func blurred(what string) Value {
	return Value{Missing: what + " during a gap in vlab's watch of the API server"}
}
