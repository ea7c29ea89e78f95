package judge

import (
	"vlab/internal/agent"
	"vlab/internal/record"
)

func failures() Metric {
	return Metric{
		Name: "failures", Unit: Count, shown: always, OfClients: true,
		Doc:   "How many requests failed, over all clients. It covers the time from the fault to the end of the heal.",
		gauge: func(run *record.Run) gauge { return countFailures(run, failed) },
	}
}

func failed(o agent.Outcome) bool { return o != agent.OK }

func failuresBy(outcome agent.Outcome, what string) Metric {
	return Metric{
		Name: "failures_" + string(outcome), Doc: "How many requests failed because they " + what + ".", Unit: Count, rare: true, OfClients: true,
		gauge: func(run *record.Run) gauge {
			return countFailures(run, func(o agent.Outcome) bool { return o == outcome })
		},
	}
}

func countFailures(run *record.Run, counts func(agent.Outcome) bool) gauge {
	return unlessStranded(run, &requestCounter{run: run, of: func(r *agent.Request) int {
		if counts(r.Outcome) {
			return 1
		}
		return 0
	}})
}

// requestCounter adds up something that went wrong in the clients' requests.
type requestCounter struct {
	run   *record.Run
	of    func(*agent.Request) int
	count int
	// endless is set if only the time at which vlab stopped waiting decides the count.
	endless bool
}

func (g *requestCounter) see(e record.Event) {
	if !exposed(e, g.run) {
		return
	}
	if n := g.of(e.Request); n > 0 {
		g.count += n
		g.endless = g.endless || ongoing(g.run, e)
	}
}

func (g *requestCounter) value() Value {
	if g.endless {
		return Value{Missing: stillFailing}
	}
	return Value{Number: float64(g.count)}
}

const stillFailing = "requests still failed when vlab stopped waiting"
