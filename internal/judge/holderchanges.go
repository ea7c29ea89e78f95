package judge

import (
	"vlab/internal/record"
)

func holderChanges() Metric {
	return Metric{
		Name: "holder_changes", Unit: Count, Only: withLease(),
		Doc: "How many times a node took over the virtual IP. vlab counts how often the Lease changed hands. " +
			"A holder that gives up both the Lease and the address, and then wins again, counts as one change. " +
			"It covers the time from the fault to the end of the heal.",
		gauge: func(run *record.Run) gauge { return holderGauge{newElection(run)} },
	}
}

type holderGauge struct{ *election }

func (g holderGauge) value() Value {
	if len(g.writes) == 0 {
		return Value{Missing: "the record has no Lease"}
	}
	// holder is the node that had the Lease last. vacant is set if it has not kept that since.
	holder, since, vacant := g.run.Holder, g.run.Marks.Inject, false
	changes := 0
	for _, w := range g.writes {
		if w.at < g.run.Marks.Inject {
			continue
		}
		if changes += w.unseen; !w.namesNode() {
			vacant = true
			continue
		}
		// A holder whose Lease was blanked by another writes it again, and never notices.
		if w.holder != holder || w.unseen > 0 || vacant && g.reported(holder, false, since, w.at) != 0 {
			changes++
		}
		holder, since, vacant = w.holder, w.at, false
	}
	return Value{Number: float64(changes)}
}
