package judge

import (
	"vlab/internal/agent"
	"vlab/internal/record"
)

func nodeNotReady() Metric {
	return Metric{
		Name: "node_not_ready", Doc: "From the fault until a node is NotReady.",
		gauge: func(run *record.Run) gauge { return &notReadyGauge{run: run} },
	}
}

type notReadyGauge struct {
	run    *record.Run
	gaps   watchGaps
	losses []agent.Time
}

func (g *notReadyGauge) see(e record.Event) {
	if g.gaps.see(e); e.Ready != nil && !*e.Ready {
		g.losses = append(g.losses, e.At)
	}
}

func (g *notReadyGauge) value() Value {
	return worstInjection(g.run, func(in injection) (Value, bool) {
		lost := earliest(in, g.losses)
		if g.gaps.blur(lost) {
			return blurred("a node became NotReady"), true
		}
		return in.timeTo(lost, g.run, "no node was NotReady"), true
	})
}
