package judge

import "vlab/internal/record"

func retries() Metric {
	return Metric{
		Name: "retries", Unit: Count, Only: withRetries(), shown: always, OfClients: true,
		Doc:   "How many times clients tried a request again. It covers the time from the fault to the end of the heal.",
		gauge: func(run *record.Run) gauge { return &retryGauge{run: run} },
	}
}

func withRetries() *Scope {
	return withGroup("clients with retries", func(g record.Group) bool { return g.Retries > 0 })
}

type retryGauge struct {
	run     *record.Run
	count   int
	endless bool
}

func (g *retryGauge) see(e record.Event) {
	if exposed(e, g.run) && len(e.Request.Retried) > 0 {
		g.count += len(e.Request.Retried)
		g.endless = g.endless || ongoing(g.run, e)
	}
}

func (g *retryGauge) value() Value {
	if g.endless {
		return Value{Missing: stillFailing}
	}
	return Value{Number: float64(g.count)}
}
