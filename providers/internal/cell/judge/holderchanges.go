package judge

import "vlab/providers/internal/cell/record"

func holderChanges() Metric {
	return Metric{
		Name: "holder_changes", Doc: "How often the Lease went from one node to another, from the fault to the end of the heal.",
		Unit: Count, Only: withVIP(),
		gauge: func(run *record.Run) gauge { return &holderGauge{run: run, holder: run.Holder} },
	}
}

type holderGauge struct {
	run     *record.Run
	holder  string
	changes int
}

func (g *holderGauge) see(e record.Event) {
	if namesNode(e) && e.At >= g.run.Marks.Inject && *e.Lease != g.holder {
		g.holder = *e.Lease
		g.changes++
	}
}

func (g *holderGauge) value() Value { return Value{Number: float64(g.changes)} }
