package judge

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"vlab/internal/agent"
	"vlab/internal/record"
)

func connectionStall() Metric {
	return Metric{
		Name: "connection_stall", shown: always, OfRequests: true, OfClients: true,
		Doc: "The longest time that a client with a long-lived connection waited for any answer. The wait includes the time to connect again. " +
			"It covers the time from the fault to the end of the heal.",
		Only:  withGroup("held clients", func(g record.Group) bool { return g.Held }),
		gauge: func(run *record.Run) gauge { return newStallGauge(run, func(g record.Group) bool { return g.Held }) },
	}
}

type stallGauge struct {
	// clients has the held ones that count.
	clients map[string]*stalls
	run     *record.Run
}

// stalls is what is known of one client's. A stall is reported when it ends, so only the requests tell of one that has not.
type stalls struct {
	longest time.Duration
	// ended is when the last one did.
	ended agent.Time
	// cutShort is the start of the last one that vlab gave up on, or zero.
	cutShort agent.Time
	// timeouts is when the client's first tries began to time out, and zero if the last did not. silent is the latest such
	// time after which they did so for a whole timeout.
	timeouts, silent agent.Time
	// unsteady is set if a first try failed too late for the client to have recovered.
	unsteady bool
}

func newStallGauge(run *record.Run, counts func(record.Group) bool) stallGauge {
	g := stallGauge{map[string]*stalls{}, run}
	for _, client := range run.Clients {
		if counts(run.GroupOf(client)) && !record.IsNewcomer(client) {
			g.clients[client] = &stalls{}
		}
	}
	return g
}

func (g stallGauge) see(e record.Event) {
	s := g.clients[e.From]
	switch e = firstTry(e); {
	case s == nil:
	case e.Connection != nil && e.Connection.Stall > 0:
		g.seeStall(s, e)
	case atRisk(e, g.run):
		g.seeRequest(s, e)
	}
}

func (g stallGauge) seeStall(s *stalls, e record.Event) {
	stall := e.Connection.Stall
	end := e.At.Add(stall)
	if end < g.run.Marks.Inject || e.At > g.run.Marks.End {
		return
	}
	s.longest, s.ended = max(s.longest, stall), max(s.ended, end)
	// Every round trip is a stall, if a short one. One that ended by itself has its true length, however late it came.
	if undo := g.run.Marks.Undo; g.run.CutShort && undo.Sub(e.At) > Tolerance && end >= undo {
		s.cutShort = max(s.cutShort, e.At)
	}
}

func (g stallGauge) seeRequest(s *stalls, e record.Event) {
	if failed(e.Request.Outcome) && g.run.Marks.End.Sub(e.At) < g.run.GroupOf(e.From).Settle {
		s.unsteady = true
	}
	if e.Request.Outcome != agent.Timeout {
		s.timeouts = 0
		return
	}
	if s.timeouts = cmp.Or(s.timeouts, e.At); e.At.Sub(s.timeouts) >= e.Request.Took {
		s.silent = s.timeouts
	}
}

// unended says which client's requests show a stall whose end the record lacks, or is empty.
func (g stallGauge) unended() string {
	for _, client := range slices.Sorted(maps.Keys(g.clients)) {
		if s := g.clients[client]; s.unsteady || s.timeouts != 0 || s.ended < s.silent {
			return client + " had not been seen to recover when vlab stopped waiting"
		}
	}
	return ""
}

func (g stallGauge) value() Value {
	var longest time.Duration
	for _, s := range g.clients {
		if s.cutShort != 0 {
			return gaveUp(g.run)
		}
		longest = max(longest, s.longest)
	}
	if reason := g.unended(); reason != "" {
		return Value{Missing: reason}
	}
	return seconds(longest)
}
