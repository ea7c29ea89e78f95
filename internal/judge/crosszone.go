package judge

import "vlab/internal/record"

func crossZone() Metric {
	return Metric{
		Name: "cross_zone", Unit: Share,
		Doc:   "The share of answered requests whose answer came from outside the client's zone. It spans the fault and the heal.",
		Only:  &Scope{"clients on nodes that ask vlab's own server", func(run *record.Run) bool { return run.Zones != nil }},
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
	g.answered++
	if zones := g.run.Zones; zones.Nodes[e.Request.Node] != zones.Clients[e.From] {
		g.crossed++
	}
}

func (g *crossZoneGauge) value() Value {
	if g.answered == 0 {
		return Value{Missing: "no request was answered"}
	}
	return Value{Number: tidy(float64(g.crossed) / float64(g.answered))}
}
