package judge

import "vlab/internal/record"

func networkOutage() Metric {
	return Metric{
		Name: "network_outage", Only: withRetries(), shown: always, OfRequests: true, OfFirstTries: true, OfClients: true,
		Doc:   "How long requests would have kept failing without retries. It is computed like `outage`, from only the first try of each request.",
		gauge: func(run *record.Run) gauge { return firstTries{outage().gauge(run)} },
	}
}

func networkFailures() Metric {
	return Metric{
		Name: "network_failures", Unit: Count, Only: withRetries(), shown: always, OfFirstTries: true, OfClients: true,
		Doc:   "How many requests failed at their first try. It is computed like `failures`, and includes the requests that a retry saved.",
		gauge: func(run *record.Run) gauge { return firstTries{failures().gauge(run)} },
	}
}

// firstTries shows a gauge each request as a client without retries would have seen it.
type firstTries struct{ gauge }

func (g firstTries) see(e record.Event) { g.gauge.see(firstTry(e)) }

func firstTry(e record.Event) record.Event {
	if e.Request != nil && len(e.Request.Retried) > 0 {
		e.Request = new(e.Request.FirstTry())
	}
	return e
}
