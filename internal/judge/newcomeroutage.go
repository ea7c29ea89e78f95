package judge

import (
	"cmp"
	"slices"

	"vlab/internal/record"
)

func newcomerOutage() Metric {
	return Metric{
		Name: "newcomer_outage", shown: inRuns, rare: true, OfRequests: true, OfClients: true,
		Doc: "How long a newly arriving client could not get through. " +
			"Beside pooled or held clients, vlab runs one more client, the newcomer, which opens a connection for each request. " +
			"The value is computed like `outage` for the newcomer, over both the fault and the heal. " +
			"If the other clients retry, hold a connection or have a timeout of over a second, the value is at least the newcomer's `blackout`.",
		Only: &Scope{"pooled or held clients", func(run *record.Run) bool { return slices.ContainsFunc(run.Clients, record.IsNewcomer) }},
		gauge: func(run *record.Run) gauge {
			arrives := func(e record.Event, run *record.Run) bool { return atRisk(e, run) && record.IsNewcomer(e.From) }
			waits := func(e record.Event, run *record.Run) bool { return arrives(e, run) && patient(run.GroupOf(e.From)) }
			return newcomerGauge{newOutageGauge(run, arrives, ofFault|ofHeal), newBlackoutGauge(run, waits)}
		},
	}
}

// newcomerGauge gives the worse of two values, because blackout leaves newcomers out and would not show their wait.
type newcomerGauge struct{ failures, waits gauge }

func (g newcomerGauge) see(e record.Event) {
	g.failures.see(e)
	g.waits.see(e)
}

func (g newcomerGauge) value() Value {
	failures, waits := g.failures.value(), g.waits.value()
	if missing := cmp.Or(failures.Missing, waits.Missing); missing != "" {
		return Value{Missing: missing}
	}
	return Value{Number: max(failures.Number, waits.Number)}
}
