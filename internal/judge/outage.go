package judge

import (
	"fmt"
	"slices"
	"time"

	"vlab/internal/agent"
	"vlab/internal/record"
)

func outage() Metric {
	return Metric{
		Name: "outage", shown: always, OfRequests: true,
		Doc: "How long requests kept failing: the longest episode of failures that began during the fault, for the worst client. " +
			"The settling time without a failure ends an episode.",
		gauge: func(run *record.Run) gauge { return newOutageGauge(run, exposed, ofFault) },
	}
}

func healOutage() Metric {
	return Metric{
		Name: "heal_outage", Doc: "As `outage`, for the episodes that began after an undo.", shown: inRuns, rare: true, OfRequests: true,
		gauge: func(run *record.Run) gauge { return newOutageGauge(run, exposed, ofHeal) },
	}
}

func newcomerOutage() Metric {
	return Metric{
		Name: "newcomer_outage", shown: inRuns, rare: true, OfRequests: true,
		Doc:  "As `outage`, over the fault and the heal, for one more client that opens a connection for each request.",
		Only: &Scope{"pooled clients", func(run *record.Run) bool { return slices.Contains(run.Clients, record.Newcomer) }},
		gauge: func(run *record.Run) gauge {
			return newOutageGauge(run, func(e record.Event, run *record.Run) bool { return atRisk(e, run) && !exposed(e, run) }, ofFault, ofHeal)
		},
	}
}

// cause is what an episode is blamed on.
type cause int

const (
	ofFault cause = iota
	ofHeal
)

// outageGauge finds the longest episode of some causes in some requests.
type outageGauge struct {
	run    *record.Run
	counts func(record.Event, *record.Run) bool
	causes []cause
	// latest has each client's last episode.
	latest  map[string]episode
	longest time.Duration
	// cutShort is set if an episode had not ended when vlab gave up.
	cutShort bool
}

// episode lasts from a failed request to the first success after the last one. Until then, to is zero.
type episode struct {
	from, to agent.Time
	cause    cause
}

func newOutageGauge(run *record.Run, counts func(record.Event, *record.Run) bool, causes ...cause) *outageGauge {
	return &outageGauge{run: run, counts: counts, causes: causes, latest: map[string]episode{}}
}

func (g *outageGauge) see(e record.Event) {
	if !g.counts(e, g.run) {
		return
	}
	last, ok := g.latest[e.From]
	if e.Request.Outcome == agent.OK {
		if ok && last.to == 0 {
			last.to = e.At
			g.latest[e.From] = last
			g.count(last)
		}
		return
	}
	next := episode{from: e.At}
	// The undo can catch a request that was sent just before it.
	if healing(g.run, e.At.Add(min(e.Request.Took, Tolerance))) {
		next.cause = ofHeal
	}
	if ok && (last.to == 0 || e.At.Sub(last.to) < g.run.Settle) {
		// One that runs into the next injection is the fault's.
		next = episode{from: last.from, cause: min(last.cause, next.cause)}
	}
	g.latest[e.From] = next
}

func (g *outageGauge) count(e episode) {
	if slices.Contains(g.causes, e.cause) {
		g.longest = max(g.longest, e.to.Sub(e.from))
		g.cutShort = g.cutShort || e.cause == ofFault && outlasted(g.run, e.from, e.to)
	}
}

func (g *outageGauge) value() Value {
	if g.cutShort {
		return gaveUp(g.run)
	}
	return seconds(g.longest)
}

// healing reports whether a time lies after an undo, and before the next injection.
func healing(run *record.Run, at agent.Time) bool {
	// A fault that goes on past the last undo, as one with reboots does, includes its undos.
	if n := len(run.Injections); n < 2 || run.Marks.Undo > run.Injections[n-1].Undo {
		return at >= run.Marks.Undo
	}
	return slices.ContainsFunc(injectionsOf(run), func(in injection) bool { return in.Undo <= at && at < in.until })
}

// outlasted reports whether failures had not yet ended for the settling time when vlab gave up and ended the fault.
func outlasted(run *record.Run, from, to agent.Time) bool {
	return run.CutShort && from < run.Marks.Undo && run.Marks.Undo.Sub(to) < run.Settle
}

// gaveUp stands for a number that would tell only when vlab ended the fault.
func gaveUp(run *record.Run) Value {
	return Value{Missing: fmt.Sprintf("not recovered in the %.0f s that the fault lasted", run.Marks.Undo.Sub(run.Marks.InPlace).Seconds())}
}
