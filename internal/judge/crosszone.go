package judge

import (
	"slices"

	"vlab/internal/record"
)

func crossZone() Metric {
	return Metric{
		Name: "cross_zone", Unit: Share, OfClients: true,
		Doc: "The share of answers that came from outside the client's own zone. It covers the time from the fault to the end of the heal.",
		Only: &Scope{"clients on nodes that ask vlab's own server", func(run *record.Run) bool {
			return run.Zones != nil && slices.ContainsFunc(run.Clients, func(client string) bool { _, ok := run.Zones.Clients[client]; return ok })
		}},
		gauge: func(run *record.Run) gauge { return &crossZoneGauge{run: run} },
	}
}

type crossZoneGauge struct {
	run               *record.Run
	answered, crossed int
}

func (g *crossZoneGauge) see(e record.Event) {
	if !exposed(e, g.run) || e.Request.Node == "" {
		return
	}
	zone, onNode := g.run.Zones.Clients[e.From]
	if !onNode {
		return
	}
	g.answered++
	if g.run.Zones.Nodes[e.Request.Node] != zone {
		g.crossed++
	}
}

func (g *crossZoneGauge) value() Value {
	if g.answered == 0 {
		return Value{Missing: "no request was answered"}
	}
	return Value{Number: tidy(float64(g.crossed) / float64(g.answered))}
}
