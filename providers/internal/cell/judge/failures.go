package judge

import (
	"vlab/internal/probe"
	"vlab/providers/internal/cell/record"
)

func failures() Metric {
	return Metric{
		Name: "failures", Doc: "The failed requests of all clients, from the fault to the end of the heal.", Unit: Count,
		gauge: func(run *record.Run) gauge { return &failureGauge{run: run} },
	}
}

type failureGauge struct {
	run   *record.Run
	count int
}

func (g *failureGauge) see(e record.Event) {
	if exposed(e, g.run) && e.Request.Outcome != probe.OK {
		g.count++
	}
}

func (g *failureGauge) value() Value { return Value{Number: float64(g.count)} }
