package judge

// This file keeps clients that wait, instead of failing, from hiding a time down.

import (
	"slices"

	"vlab/internal/agent"
	"vlab/internal/record"
)

// patient reports whether a group's clients can sit out a time down, so that no request fails.
func patient(g record.Group) bool { return g.Retries > 0 || g.Held || g.Timeout > agent.SlowRequest }

// unlessStranded gives a gauge of failures no value if requests succeeded only because vlab gave up and ended the fault.
func unlessStranded(run *record.Run, g gauge) gauge {
	if !run.CutShort || !slices.ContainsFunc(run.Groups, patient) {
		return g
	}
	return strandedGauge{g, newBlackoutGauge(run, exposed)}
}

type strandedGauge struct {
	failures gauge
	waits    *blackoutGauge
}

func (g strandedGauge) see(e record.Event) {
	g.failures.see(e)
	g.waits.see(e)
}

func (g strandedGauge) value() Value {
	if v := g.failures.value(); v.Missing != "" || !g.waits.stranded() {
		return v
	}
	return gaveUp(g.waits.run)
}

// hidesWait reports whether in some run a group's clients went unserved for longer than their failures show.
func (c Cell) hidesWait(group string) bool {
	return slices.ContainsFunc(c.Runs, func(run Run) bool {
		of := func(m Metric) Value { return run.value(record.Qualify(group, m.Name)) }
		wait, fault, heal := of(blackout()), of(outage()), of(healOutage())
		return run.Judged() && fault.Missing == "" && (wait.Missing != "" || wait.Number > max(fault.Number, heal.Number))
	})
}
