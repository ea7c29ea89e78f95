package judge

import (
	"vlab/internal/agent"
	"vlab/internal/record"
)

func retries() Metric {
	return Metric{
		Name: "retries", Unit: Count, Only: withRetries(), shown: always, OfClients: true,
		Doc: "How many times clients tried a request again. It covers the time from the fault to the end of the heal.",
		gauge: func(run *record.Run) gauge {
			return &requestCounter{run: run, of: func(r *agent.Request) int { return len(r.Retried) }}
		},
	}
}

func withRetries() *Scope {
	return withGroup("clients with retries", func(g record.Group) bool { return g.Retries > 0 })
}
