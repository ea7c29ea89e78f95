package judge

import (
	"slices"

	"vlab/internal/record"
)

func newcomerOutage() Metric {
	return Metric{
		Name: "newcomer_outage", shown: inRuns, rare: true, OfRequests: true, OfClients: true,
		Doc: "As `outage`, over the fault and the heal, for one more client that opens a connection for each request. " +
			"A request that its retries take over a second counts as failed.",
		Only: &Scope{"pooled or held clients", func(run *record.Run) bool { return slices.ContainsFunc(run.Clients, record.IsNewcomer) }},
		gauge: func(run *record.Run) gauge {
			arrives := func(e record.Event, run *record.Run) bool { return atRisk(e, run) && record.IsNewcomer(e.From) }
			return newcomerGauge{newOutageGauge(run, arrives, ofFault|ofHeal)}
		},
	}
}

// newcomerGauge lets retries hide little, because blackout leaves newcomers out and would not show the wait.
type newcomerGauge struct{ gauge }

func (g newcomerGauge) see(e record.Event) {
	if e.Request != nil && e.Request.Took > slowRequest {
		e = firstTry(e)
	}
	g.gauge.see(e)
}
