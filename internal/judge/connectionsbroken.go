package judge

import (
	"vlab/internal/agent"
	"vlab/internal/record"
)

func connectionsBroken() Metric {
	breakable := func(g record.Group) bool { return g.Held && !g.Datagrams }
	return Metric{
		Name: "connections_broken", Unit: Count, shown: always, OfClients: true,
		Doc: "How many long-lived connections broke. A held connection counts as broken if it ends without an orderly close. " +
			"It covers the time from the fault to the end of the heal.",
		Only: withGroup("clients that hold a TCP connection", breakable),
		gauge: func(run *record.Run) gauge {
			return &breakGauge{run: run, stalls: newStallGauge(run, breakable), last: map[string]agent.Time{}}
		},
	}
}

// broke reports whether an event is the end of a held connection, and no orderly one.
func broke(e record.Event) bool {
	return e.Connection != nil && e.Connection.Broke()
}

type breakGauge struct {
	run    *record.Run
	stalls stallGauge
	count  int
	// last has each client's last break.
	last    map[string]agent.Time
	endless bool
}

func (g *breakGauge) see(e record.Event) {
	g.stalls.see(e)
	if broke(e) && g.run.Marks.Inject <= e.At && e.At <= g.run.Marks.End {
		g.count++
		g.last[e.From], g.endless = max(g.last[e.From], e.At), g.endless || ongoing(g.run, e)
	}
}

func (g *breakGauge) value() Value {
	if g.endless {
		return Value{Missing: "connections still broke when vlab stopped waiting"}
	}
	if reason := g.stalls.unended(); reason != "" {
		return Value{Missing: reason}
	}
	for client, s := range g.stalls.clients {
		// Only the undo saved it.
		if g.last[client] < s.cutShort {
			return Value{Missing: "a connection was still stalled when vlab gave up and ended the fault"}
		}
	}
	return Value{Number: float64(g.count)}
}
