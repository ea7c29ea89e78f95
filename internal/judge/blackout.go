package judge

import (
	"cmp"
	"math"
	"slices"
	"time"

	"vlab/internal/agent"
	"vlab/internal/record"
)

func blackout() Metric {
	return Metric{
		Name: "blackout", rare: true, OfRequests: true, OfClients: true,
		Doc: "The longest time in which a client had no successful request at all. It covers the time from the fault to the end of the heal. " +
			"A request that was retried, or that took over a second, counts as a success only when it ends. " +
			"Any other request counts when it was sent.",
		gauge: func(run *record.Run) gauge { return newBlackoutGauge(run, exposed) },
	}
}

func newBlackoutGauge(run *record.Run, counts func(record.Event, *record.Run) bool) *blackoutGauge {
	return &blackoutGauge{run: run, counts: counts, clients: map[string]*blackoutClient{}}
}

type blackoutGauge struct {
	run     *record.Run
	counts  func(record.Event, *record.Run) bool
	clients map[string]*blackoutClient
	longest time.Duration
}

// blackoutClient follows one client's times without a success.
type blackoutClient struct {
	// since is zero while it has nothing to wait for.
	since agent.Time
	// slow has, in order, the ends of the slow requests under way that will succeed.
	slow  []agent.Time
	group record.Group
	// cutShort is set if one lasted until vlab gave up and ended the fault, and waited if a slow request did so and succeeded.
	cutShort, waited bool
}

func (g *blackoutGauge) see(e record.Event) {
	if !g.counts(e, g.run) {
		return
	}
	d := g.clients[e.From]
	if d == nil {
		d = &blackoutClient{group: g.run.GroupOf(e.From)}
		g.clients[e.From] = d
	}
	g.advance(d, e.At)
	ok := e.Request.Outcome == agent.OK
	if ok && e.Request.Took <= agent.SlowRequest && len(e.Request.Retried) == 0 {
		g.succeed(d, e.At)
		return
	}
	if d.since = cmp.Or(d.since, e.At); ok {
		end := e.At.Add(e.Request.Took)
		d.waited = d.waited || g.run.Marks.Undo.Sub(e.At) > agent.SlowRequest && end >= g.run.Marks.Undo
		i, _ := slices.BinarySearch(d.slow, end)
		d.slow = slices.Insert(d.slow, i, end)
	}
}

// advance lets the slow requests succeed that have ended by a time.
func (g *blackoutGauge) advance(d *blackoutClient, to agent.Time) {
	for len(d.slow) > 0 && d.slow[0] <= to {
		end := d.slow[0]
		d.slow = d.slow[1:]
		g.succeed(d, end)
	}
}

func (g *blackoutGauge) succeed(d *blackoutClient, at agent.Time) {
	if d.since != 0 {
		g.longest = max(g.longest, at.Sub(d.since))
		// While retries hide some failures, one request or another is always waiting.
		if undo := g.run.Marks.Undo; g.run.CutShort && d.since < undo && at >= undo && (d.group.Retries == 0 || undo.Sub(d.since) > agent.SlowRequest) {
			d.cutShort = true
		}
	}
	if d.since = 0; len(d.slow) > 0 {
		d.since = at
	}
}

// anyClient lets all slow requests end, and reports whether some client matches.
func (g *blackoutGauge) anyClient(match func(*blackoutClient) bool) (found bool) {
	for _, d := range g.clients {
		g.advance(d, math.MaxInt64)
		found = found || match(d)
	}
	return found
}

// stranded reports whether a patient client got nothing until vlab gave up, and then what it had been waiting for.
func (g *blackoutGauge) stranded() bool {
	return g.anyClient(func(d *blackoutClient) bool { return patient(d.group) && d.cutShort && d.waited })
}

func (g *blackoutGauge) value() Value {
	if g.anyClient(func(d *blackoutClient) bool { return d.cutShort }) {
		return gaveUp(g.run)
	}
	return seconds(g.longest)
}
