package judge

import "vlab/internal/record"

func restarts() Metric {
	return Metric{
		Name: "restarts", Doc: "How many times the replicas' containers restarted. It covers the time from the fault to the end of the heal.",
		Unit: Count, Only: withWorkload(), rare: true,
		gauge: func(run *record.Run) gauge { return &restartGauge{run: run} },
	}
}

type restartGauge struct {
	run   *record.Run
	count int
}

func (g *restartGauge) see(e record.Event) {
	if e.Restarts > 0 && e.Replica && e.At >= g.run.Marks.Inject {
		g.count++
	}
}

func (g *restartGauge) value() Value { return Value{Number: float64(g.count)} }
