package judge

import (
	"cmp"
	"fmt"
	"time"

	"vlab/internal/probe"
	"vlab/providers/internal/cell/record"
)

func outage() Metric {
	return Metric{
		Name: "outage", Doc: "From the first failed request until the first of the successes that last, for the worst client. 0 if none failed.",
		shown: always, gauge: func(run *record.Run) gauge { return newOutageGauge(run) },
	}
}

// outageGauge gives each failed request to the fault or to the heal.
type outageGauge struct {
	*recovery
	fault, heal map[string]gap
}

func newOutageGauge(run *record.Run) *outageGauge {
	return &outageGauge{newRecovery(run), map[string]gap{}, map[string]gap{}}
}

// gap is one client's outage so far. While its requests are failing, to is zero.
type gap struct {
	from, to probe.Time
}

func (g gap) failed(at probe.Time) gap { return gap{from: cmp.Or(g.from, at)} }

func (g gap) succeeded(at probe.Time) gap {
	if g.from != 0 && g.to == 0 {
		g.to = at
	}
	return g
}

func longest(gaps map[string]gap) Value {
	var worst time.Duration
	for _, g := range gaps {
		worst = max(worst, g.to.Sub(g.from))
	}
	return seconds(worst)
}

func (g *outageGauge) see(e record.Event) {
	if g.recovery.see(e); !exposed(e, g.run) {
		return
	}
	fault, heal := g.fault[e.From], g.heal[e.From]
	ongoing := fault.from != 0 && (fault.to == 0 || e.At.Sub(fault.to) < g.run.Settle)
	// The undo can catch a request that was sent just before it.
	beforeUndo := e.At.Add(min(e.Request.Took, Tolerance)) < g.run.Marks.Undo
	switch {
	case e.Request.Outcome == probe.OK:
		fault, heal = fault.succeeded(e.At), heal.succeeded(e.At)
	case beforeUndo || ongoing:
		fault, heal = fault.failed(e.At), gap{} // the fault's gap now spans all earlier failures
	default:
		heal = heal.failed(e.At)
	}
	g.fault[e.From], g.heal[e.From] = fault, heal
}

func (g *outageGauge) value() Value {
	if reason := g.unrecovered(); reason != "" {
		return Value{Missing: reason}
	}
	for _, client := range g.fault {
		// Such a number would tell only when vlab gave up.
		if marks := g.run.Marks; g.run.CutShort && client.from != 0 && marks.Undo.Sub(client.to) < g.run.Settle {
			return Value{Missing: fmt.Sprintf("not recovered in the %.0f s that the fault lasted", marks.Undo.Sub(marks.InPlace).Seconds())}
		}
	}
	return longest(g.fault)
}
