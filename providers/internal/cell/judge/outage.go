package judge

import (
	"fmt"
	"time"

	"vlab/internal/probe"
	"vlab/providers/internal/cell/record"
)

func outage() Metric {
	return Metric{
		Name: "outage", Doc: "From the first failed request until the first of the successes that last, for the worst client. 0 if none failed.",
		gauge: func(run *record.Run) gauge {
			return &outageGauge{recovery: newRecovery(run), gaps: map[string]gap{}}
		},
	}
}

type outageGauge struct {
	*recovery
	gaps map[string]gap
}

// gap is one client's outage so far. While its requests are failing, to is zero.
type gap struct {
	from, to probe.Time
}

func (g *outageGauge) see(e record.Event) {
	if g.recovery.see(e); !exposed(e, g.run) {
		return
	}
	current := g.gaps[e.From]
	ongoing := current.from != 0 && (current.to == 0 || e.At.Sub(current.to) < g.run.Settle)
	// The undo can catch a request that was sent just before it.
	beforeUndo := e.At.Add(min(e.Request.Took, Tolerance)) < g.run.Marks.Undo
	switch {
	case e.Request.Outcome == probe.OK:
		if current.from != 0 && current.to == 0 {
			current.to = e.At
		}
	case beforeUndo || ongoing: // any other failure is the heal's
		if current.to = 0; current.from == 0 {
			current.from = e.At
		}
	}
	g.gaps[e.From] = current
}

func (g *outageGauge) value() Value {
	if reason := g.unrecovered(); reason != "" {
		return Value{Missing: reason}
	}
	var worst time.Duration
	for _, client := range g.gaps {
		// Such a number would tell only when vlab gave up.
		if marks := g.run.Marks; g.run.CutShort && client.from != 0 && marks.Undo.Sub(client.to) < g.run.Settle {
			return Value{Missing: fmt.Sprintf("not recovered in the %.0f s that the fault lasted", marks.Undo.Sub(marks.InPlace).Seconds())}
		}
		worst = max(worst, client.to.Sub(client.from))
	}
	return seconds(worst)
}
