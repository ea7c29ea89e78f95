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
		Doc: "The longest time in which no request of a client succeeded, from the fault to the end of the heal. " +
			"A request that takes over a second, or a retry, succeeds only when it ends.",
		gauge: func(run *record.Run) gauge { return &blackoutGauge{run: run, clients: map[string]*drought{}} },
	}
}

type blackoutGauge struct {
	run      *record.Run
	clients  map[string]*drought
	longest  time.Duration
	cutShort bool
}

// drought is a client's time without a success.
type drought struct {
	// since is zero while it has nothing to wait for.
	since agent.Time
	// slow has, in order, the ends of the slow requests under way that will succeed.
	slow []agent.Time
}

func (g *blackoutGauge) see(e record.Event) {
	if !exposed(e, g.run) {
		return
	}
	d := g.clients[e.From]
	if d == nil {
		d = &drought{}
		g.clients[e.From] = d
	}
	g.advance(d, e.At)
	ok := e.Request.Outcome == agent.OK
	if ok && e.Request.Took <= slowRequest && len(e.Request.Retried) == 0 {
		g.succeed(d, e.At)
		return
	}
	if d.since = cmp.Or(d.since, e.At); ok {
		end := e.At.Add(e.Request.Took)
		i, _ := slices.BinarySearch(d.slow, end)
		d.slow = slices.Insert(d.slow, i, end)
	}
}

// advance lets the slow requests succeed that have ended by a time.
func (g *blackoutGauge) advance(d *drought, to agent.Time) {
	for len(d.slow) > 0 && d.slow[0] <= to {
		end := d.slow[0]
		d.slow = d.slow[1:]
		g.succeed(d, end)
	}
}

func (g *blackoutGauge) succeed(d *drought, at agent.Time) {
	if d.since != 0 {
		g.longest = max(g.longest, at.Sub(d.since))
		g.cutShort = g.cutShort || g.run.CutShort && d.since < g.run.Marks.Undo && at >= g.run.Marks.Undo
	}
	if d.since = 0; len(d.slow) > 0 {
		d.since = at
	}
}

func (g *blackoutGauge) value() Value {
	for _, d := range g.clients {
		g.advance(d, math.MaxInt64)
	}
	if g.cutShort {
		return gaveUp(g.run)
	}
	return seconds(g.longest)
}
