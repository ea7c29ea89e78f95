package judge

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"vlab/internal/probe"
	"vlab/providers/internal/cell/record"
)

func nodeReturn() Metric {
	return Metric{
		Name: "node_return", Doc: "From the last undo until each node that was NotReady or rebooted is Ready, and has renewed its heartbeat's Lease.",
		gauge: func(run *record.Run) gauge {
			if len(run.Spells) == 0 {
				return absent("the record has no fault")
			}
			g := &returnGauge{last: run.Spells[len(run.Spells)-1], ready: map[string]probe.Time{}, renewed: map[string]probe.Time{}}
			for _, node := range g.last.Rebooted {
				g.ready[node] = g.last.Undo
			}
			return g
		},
	}
}

type returnGauge struct {
	last record.Spell
	// ready has since when each node that was away is Ready, and zero while it is not.
	ready map[string]probe.Time
	// renewed has each node's first heartbeat after the undo.
	renewed map[string]probe.Time
}

func (g *returnGauge) see(e record.Event) {
	switch {
	case e.Ready != nil && !*e.Ready:
		g.ready[e.From] = 0
	case e.Ready != nil && e.At < g.last.Undo && !slices.Contains(g.last.Rebooted, e.From):
		delete(g.ready, e.From) // it came back by itself
	case e.Ready != nil:
		g.ready[e.From] = e.At
	case e.Heartbeat && e.At >= g.last.Undo && g.renewed[e.From] == 0:
		g.renewed[e.From] = e.At
	}
}

func (g *returnGauge) value() Value {
	if len(g.ready) == 0 {
		return Value{Missing: "no node was away at the undo"}
	}
	var slowest time.Duration
	for _, node := range slices.Sorted(maps.Keys(g.ready)) {
		if g.ready[node] == 0 || g.renewed[node] == 0 {
			return Value{Missing: fmt.Sprintf("the node %q did not come back", node)}
		}
		slowest = max(slowest, max(g.ready[node], g.renewed[node]).Sub(g.last.Undo))
	}
	return seconds(slowest)
}
