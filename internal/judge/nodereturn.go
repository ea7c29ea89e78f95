package judge

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"vlab/internal/agent"
	"vlab/internal/record"
)

func nodeReturn() Metric {
	return Metric{
		Name: "node_return", Doc: "How long the lost nodes took to come back after the fault was undone. It covers each node that was NotReady or rebooted. " +
			"A node is back when it is Ready and has renewed its heartbeat Lease.",
		gauge: func(run *record.Run) gauge { return &returnGauge{run: run} },
	}
}

type returnGauge struct {
	run  *record.Run
	gaps watchGaps
	// signs has the nodes' conditions and heartbeats.
	signs []record.Event
}

func (g *returnGauge) see(e record.Event) {
	if g.gaps.see(e); e.Ready != nil || e.Heartbeat {
		g.signs = append(g.signs, e)
	}
}

func (g *returnGauge) value() Value {
	all := injectionsOf(g.run)
	return worstInjection(all, func(in injection) (Value, bool) { return g.of(in, all) })
}

func (g *returnGauge) of(in injection, all []injection) (v Value, due bool) {
	// ready has since when each node that was away is Ready, and zero while it is not. renewed has each
	// node's first heartbeat after the undo.
	ready, renewed := map[string]agent.Time{}, map[string]agent.Time{}
	for _, node := range in.Rebooted {
		ready[node] = in.Undo
	}
	for _, e := range g.signs {
		switch since, away := ready[e.From]; {
		case e.Heartbeat:
			if e.At >= in.Undo {
				renewed[e.From] = cmp.Or(renewed[e.From], e.At)
			}
		case (!away || since != 0) && !in.explains(e.From, max(e.At, in.Inject), all):
		case !*e.Ready:
			ready[e.From] = 0
		case e.At < in.Undo && !slices.Contains(in.Rebooted, e.From):
			delete(ready, e.From) // it came back by itself
		default:
			ready[e.From] = e.At
		}
	}
	// The return of a node that an overlapping fault isolated for longer counts from that fault's undo.
	maps.DeleteFunc(ready, func(node string, since agent.Time) bool {
		return slices.ContainsFunc(all, func(other injection) bool {
			overlaps := other.Step != in.Step && other.Inject < in.Undo && in.Undo < other.Undo
			return overlaps && other.impactOn(node) == isolated && other.Undo <= since
		})
	})
	if len(ready) == 0 {
		return Value{Missing: "no node was away at the undo"}, false
	}
	var last agent.Time
	for _, node := range slices.Sorted(maps.Keys(ready)) {
		if ready[node] == 0 || renewed[node] == 0 {
			return Value{Missing: fmt.Sprintf("the node %q did not come back", node)}, true
		}
		last = max(last, ready[node], renewed[node])
	}
	if g.gaps.blur(last) {
		return blurred("a node came back"), true
	}
	return seconds(last.Sub(in.Undo)), true
}
