package judge

import (
	"time"

	"vlab/providers/internal/cell/record"
)

func doubleClaim() Metric {
	return Metric{
		Name: "double_claim", Only: withVIP(), shown: inRuns,
		Doc:   "The time during which two nodes that clients can reach claim the VIP, from the fault to the end of the heal.",
		gauge: func(run *record.Run) gauge { return doubleGauge{NewClaims(run)} },
	}
}

type doubleGauge struct{ claims *Claims }

func (g doubleGauge) see(e record.Event) { g.claims.See(e) }

func (g doubleGauge) value() Value {
	if g.claims.anonymous() {
		return Value{Missing: "the record lacks the nodes' MACs"}
	}
	var total time.Duration
	for _, d := range g.claims.Doubles() {
		total += d.To.Sub(d.From)
	}
	return seconds(total)
}
