package judge

import (
	"vlab/internal/agent"
	"vlab/internal/record"
)

func failures() Metric {
	return Metric{
		Name: "failures", Unit: Count, shown: always, OfClients: true,
		Doc:   "How many requests failed, over all clients. It covers the time from the fault to the end of the heal.",
		gauge: func(run *record.Run) gauge { return unlessStranded(run, &failureGauge{run: run, counts: failed}) },
	}
}

func failed(o agent.Outcome) bool { return o != agent.OK }

func failuresBy(outcome agent.Outcome, what string) Metric {
	return Metric{
		Name: "failures_" + string(outcome), Doc: "How many requests failed because they " + what + ".", Unit: Count, rare: true, OfClients: true,
		gauge: func(run *record.Run) gauge {
			return unlessStranded(run, &failureGauge{run: run, counts: func(o agent.Outcome) bool { return o == outcome }})
		},
	}
}

const stillFailing = "requests still failed when vlab stopped waiting"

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
		g.endless = g.endless || ongoing(g.run, e)
	}
}

func (g *failureGauge) value() Value {
	if g.endless {
		return Value{Missing: stillFailing}
	}
	return Value{Number: float64(g.count)}
}
