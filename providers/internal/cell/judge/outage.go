package judge

import (
	"fmt"
	"slices"
	"time"

	"vlab/internal/probe"
	"vlab/providers/internal/cell/record"
)

func outage() Metric {
	return Metric{
		Name: "outage", shown: always, needsRecovery: true,
		Doc: "How long requests kept failing: the longest episode of failures that began during the fault, for the worst client. " +
			"The settling time without a failure ends an episode.",
		gauge: func(run *record.Run) gauge { return newOutageGauge(run, false) },
	}
}

func healOutage() Metric {
	return Metric{
		Name: "heal_outage", Doc: "As `outage`, for the episodes that began after an undo.", shown: inRuns, rare: true, needsRecovery: true,
		gauge: func(run *record.Run) gauge { return newOutageGauge(run, true) },
	}
}

// outageGauge measures the episodes of either the fault or the heal.
type outageGauge struct {
	run    *record.Run
	ofHeal bool
	// latest has each client's last episode.
	latest  map[string]episode
	longest time.Duration
	// cutShort is set if an episode had not ended when vlab gave up.
	cutShort bool
}

// episode lasts from a failed request to the first success after the last one. Until then, to is zero.
type episode struct {
	from, to probe.Time
	ofHeal   bool
}

func newOutageGauge(run *record.Run, ofHeal bool) *outageGauge {
	return &outageGauge{run: run, ofHeal: ofHeal, latest: map[string]episode{}}
}

func (g *outageGauge) see(e record.Event) {
	if !exposed(e, g.run) {
		return
	}
	switch last, ok := g.latest[e.From]; {
	case e.Request.Outcome == probe.OK:
		if ok && last.to == 0 {
			last.to = e.At
			g.latest[e.From] = last
			g.count(last)
		}
	case ok && (last.to == 0 || e.At.Sub(last.to) < g.run.Settle):
		g.latest[e.From] = episode{from: last.from, ofHeal: last.ofHeal}
	default:
		// The undo can catch a request that was sent just before it.
		g.latest[e.From] = episode{from: e.At, ofHeal: healing(g.run, e.At.Add(min(e.Request.Took, Tolerance)))}
	}
}

func (g *outageGauge) count(e episode) {
	if e.ofHeal == g.ofHeal {
		g.longest = max(g.longest, e.to.Sub(e.from))
		g.cutShort = g.cutShort || !g.ofHeal && outlasted(g.run, e.from, e.to)
	}
}

func (g *outageGauge) value() Value {
	if g.cutShort {
		return gaveUp(g.run)
	}
	return seconds(g.longest)
}

// healing reports whether a time lies after an undo, and before the next injection.
func healing(run *record.Run, at probe.Time) bool {
	// A fault that goes on past the last undo, as one with reboots does, includes its undos.
	if n := len(run.Spells); n < 2 || run.Marks.Undo > run.Spells[n-1].Undo {
		return at >= run.Marks.Undo
	}
	return slices.ContainsFunc(injectionsOf(run), func(in injection) bool { return in.Undo <= at && at < in.until })
}

// outlasted reports whether failures had not yet ended for the settling time when vlab gave up and ended the fault.
func outlasted(run *record.Run, from, to probe.Time) bool {
	return run.CutShort && from < run.Marks.Undo && run.Marks.Undo.Sub(to) < run.Settle
}

// gaveUp stands for a number that would tell only when vlab ended the fault.
func gaveUp(run *record.Run) Value {
	return Value{Missing: fmt.Sprintf("not recovered in the %.0f s that the fault lasted", run.Marks.Undo.Sub(run.Marks.InPlace).Seconds())}
}
