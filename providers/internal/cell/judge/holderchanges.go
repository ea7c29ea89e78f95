package judge

import (
	"slices"

	"vlab/internal/probe"
	"vlab/providers/internal/cell/record"
)

func holderChanges() Metric {
	return Metric{
		Name: "holder_changes", Unit: Count, Only: withVIP(),
		Doc: "How often the Lease changed hands, from the fault to the end of the heal. " +
			"A holder that gives up both the Lease and the address, and then wins again, counts as one change.",
		gauge: func(run *record.Run) gauge {
			return &holderGauge{run: run, holder: run.Holder, since: run.Marks.Inject, drops: map[string][]probe.Time{}}
		},
	}
}

type holderGauge struct {
	run *record.Run
	// holder is the node that had the Lease last. vacant is set if it has not kept that since.
	holder string
	since  probe.Time
	vacant bool

	moves     int
	comebacks []comeback
	// drops has the times at which each node said that it lacks the address.
	drops map[string][]probe.Time
}

// comeback is the time from a node's winning the Lease to its winning it again, with no other node between.
type comeback struct {
	node     string
	from, to probe.Time
}

func (g *holderGauge) see(e record.Event) {
	switch {
	case e.At < g.run.Marks.Inject:
	case e.Claim != nil && !e.Claim.Present:
		g.drops[e.From] = append(g.drops[e.From], e.At)
	case e.Lease == nil:
	case !namesNode(e):
		g.vacant = true
	case *e.Lease != g.holder:
		g.holder, g.since, g.vacant = *e.Lease, e.At, false
		g.moves++
	case g.vacant:
		g.comebacks = append(g.comebacks, comeback{g.holder, g.since, e.At})
		g.since, g.vacant = e.At, false
	}
}

func (g *holderGauge) value() Value {
	changes := g.moves
	for _, c := range g.comebacks {
		// A holder whose Lease was blanked by another writes it again, and never notices.
		if slices.ContainsFunc(g.drops[c.node], func(at probe.Time) bool { return c.from < at && at <= c.to }) {
			changes++
		}
	}
	return Value{Number: float64(changes)}
}
