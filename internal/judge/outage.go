package judge

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"vlab/internal/agent"
	"vlab/internal/record"
)

func outage() Metric {
	return Metric{
		Name: "outage", shown: always, OfRequests: true, OfClients: true,
		Doc: "How long requests kept failing because of the fault. " +
			"An episode of failures runs from a client's first failed request to its first success after the last failed one. " +
			"Failures that are less than the settling time apart belong to one episode, even if requests succeed between them. " +
			"The value is the longest episode that began during a fault, for the worst client.",
		gauge: func(run *record.Run) gauge { return unlessStranded(run, newOutageGauge(run, exposed, ofFault)) },
	}
}

func healOutage() Metric {
	return Metric{
		Name: "heal_outage", shown: inRuns, rare: true, OfRequests: true, OfClients: true,
		Doc: "How long requests kept failing after the fault was undone. " +
			"It is computed like `outage`, from the episodes of failures that began after an undo.",
		gauge: func(run *record.Run) gauge { return newOutageGauge(run, exposed, ofHeal) },
	}
}

// cause is the set of what an episode is blamed on. After an undo that leaves another fault in place, it has both.
type cause int

const (
	ofFault cause = 1 << iota
	ofHeal
)

// outageGauge finds the longest episode of some causes in some requests.
type outageGauge struct {
	run        *record.Run
	counts     func(record.Event, *record.Run) bool
	causes     cause
	injections []injection
	// latest has each client's last episode, and longest its longest.
	latest, longest map[string]episode
	// cutShort has, for a client, an episode that had not ended when vlab gave up.
	cutShort map[string]episode
}

// episode lasts from a failed request to the first success after the last one. Until then, to is zero.
type episode struct {
	from, lastFailure, to agent.Time
	cause                 cause
}

func newOutageGauge(run *record.Run, counts func(record.Event, *record.Run) bool, causes cause) *outageGauge {
	return &outageGauge{
		run: run, counts: counts, causes: causes, injections: injectionsOf(run),
		latest: map[string]episode{}, longest: map[string]episode{}, cutShort: map[string]episode{},
	}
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
			g.count(last, e.From)
		}
		return
	}
	// The undo can catch a request that was sent just before it.
	next := episode{from: e.At, cause: g.causeAt(e.At.Add(min(e.Request.Took, Tolerance)))}
	if ok && (last.to == 0 || e.At.Sub(last.to) < g.run.GroupOf(e.From).Settle) {
		// One that runs into the next injection is the fault's. In a scenario it stays the heal's too, because
		// the next fault may be harmless.
		if next.cause == ofFault && !IsScenario(g.run) {
			last.cause = ofFault
		}
		next = episode{from: last.from, cause: last.cause | next.cause&ofFault}
	}
	next.lastFailure = e.At
	g.latest[e.From] = next
}

func (e episode) length() time.Duration { return e.to.Sub(e.from) }

func (g *outageGauge) count(e episode, client string) {
	if e.cause&g.causes == 0 {
		return
	}
	if e.length() > g.longest[client].length() {
		g.longest[client] = e
	}
	if e.cause&ofFault != 0 && outlasted(g.run, client, e.from, e.to) {
		g.cutShort[client] = e
	}
}

func (g *outageGauge) value() Value {
	if len(g.cutShort) > 0 {
		return gaveUp(g.run)
	}
	var longest time.Duration
	for _, e := range g.longest {
		longest = max(longest, e.length())
	}
	return seconds(longest)
}

// clientEpisode is endless if only vlab put an end to it, and then lasts until vlab did.
type clientEpisode struct {
	episode
	client  string
	endless bool
}

// episodes returns each client's longest, and those that were endless.
func (g *outageGauge) episodes() (all []clientEpisode) {
	end := g.run.Marks.End
	for client, e := range g.longest {
		all = append(all, clientEpisode{e, client, false})
	}
	for client, e := range g.latest {
		_, cutShort := g.cutShort[client]
		switch going := e.to == 0 || end.Sub(e.lastFailure) < g.run.GroupOf(client).Settle; {
		case cutShort:
			e = g.cutShort[client]
		case !going || e.cause&g.causes == 0:
			continue
		}
		if e.to = cmp.Or(e.to, end); g.run.CutShort && e.from < g.run.Marks.Undo {
			e.to = min(e.to, g.run.Marks.Undo)
		}
		all = append(all, clientEpisode{e, client, true})
	}
	return all
}

// causeAt returns what an episode that begins at a time is blamed on.
func (g *outageGauge) causeAt(at agent.Time) (c cause) {
	// A fault that goes on past every undo, as one with reboots does, includes its undos.
	rounds := !slices.ContainsFunc(g.injections, func(in injection) bool { return in.Undo >= g.run.Marks.Undo })
	if rounds || len(g.injections) < 2 {
		if at >= g.run.Marks.Undo {
			return ofHeal
		}
		return ofFault
	}
	for _, in := range g.injections {
		switch {
		case !in.spans(at):
		case at < in.Undo:
			c |= ofFault
		default:
			c |= ofHeal
		}
	}
	return cmp.Or(c, ofFault) // a request in flight at the first injection
}

// outlasted reports whether a client's failures had not yet ended for its settling time when vlab gave up and ended the fault.
func outlasted(run *record.Run, client string, from, to agent.Time) bool {
	return run.CutShort && from < run.Marks.Undo && run.Marks.Undo.Sub(to) < run.GroupOf(client).Settle
}

// ongoing reports whether something befell a client so shortly before vlab stopped waiting that more would have followed.
func ongoing(run *record.Run, e record.Event) bool {
	return outlasted(run, e.From, e.At, e.At) || run.Marks.End.Sub(e.At) < run.GroupOf(e.From).Settle
}

// gaveUp stands for a number that would tell only when vlab ended the fault.
func gaveUp(run *record.Run) Value {
	return Value{Missing: fmt.Sprintf("not recovered in the %.0f s that the fault lasted", run.Marks.Undo.Sub(run.Marks.InPlace).Seconds())}
}
