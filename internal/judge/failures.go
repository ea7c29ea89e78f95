package judge

import (
	"vlab/internal/agent"
	"vlab/internal/record"
)

func failures() Metric {
	return Metric{
		Name: "failures", Doc: "The failed requests of all clients, from the fault to the end of the heal.", Unit: Count, shown: always,
		gauge: func(run *record.Run) gauge {
			return &failureGauge{run: run, counts: func(o agent.Outcome) bool { return o != agent.OK }}
		},
	}
}

func failuresBy(outcome agent.Outcome, what string) Metric {
	return Metric{
		Name: "failures_" + string(outcome), Doc: "The failed requests that " + what + ".", Unit: Count, rare: true,
		gauge: func(run *record.Run) gauge {
			return &failureGauge{run: run, counts: func(o agent.Outcome) bool { return o == outcome }}
		},
	}
}

type failureGauge struct {
	run    *record.Run
	counts func(agent.Outcome) bool
	count  int
	// endless is set if only the time at which vlab stopped waiting decides the count.
	endless bool
}

func (g *failureGauge) see(e record.Event) {
	if exposed(e, g.run) && g.counts(e.Request.Outcome) {
		g.count++
		g.endless = g.endless || outlasted(g.run, e.At, e.At) || g.run.Marks.End.Sub(e.At) < g.run.Settle
	}
}

func (g *failureGauge) value() Value {
	if g.endless {
		return Value{Missing: "requests still failed when vlab stopped waiting"}
	}
	return Value{Number: float64(g.count)}
}
