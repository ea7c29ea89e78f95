package judge

import (
	"slices"

	"vlab/internal/agent"
	"vlab/internal/record"
)

func nodeNotReady() Metric {
	return Metric{
		Name: "node_not_ready", Doc: "How long Kubernetes took to notice that a node was lost. It runs from the fault until the first node is NotReady.",
		gauge: func(run *record.Run) gauge { return &notReadyGauge{run: run} },
	}
}

type notReadyGauge struct {
	run  *record.Run
	gaps watchGaps
	// conditions has the changes in whether nodes are Ready.
	conditions []record.Event
}

func (g *notReadyGauge) see(e record.Event) {
	if g.gaps.see(e); e.Ready != nil {
		g.conditions = append(g.conditions, e)
	}
}

func (g *notReadyGauge) value() Value {
	due := func(in injection) bool {
		return !in.inScenario || slices.ContainsFunc(in.Unreachable, func(node string) bool { return g.readyBefore(node, in.Inject) })
	}
	all := injectionsOf(g.run)
	return worstInjection(markDue(g.run, due), func(in injection) (Value, bool) {
		var lost agent.Time
		for _, e := range g.conditions {
			// Its own nodes stay its own when a due injection ends its span.
			own := all[in.number-1].explains(e.From, e.At, all) && (in.spans(e.At) || in.impactOn(e.From) != untouched)
			if own && !*e.Ready && (lost == 0 || e.At < lost) {
				lost = e.At
			}
		}
		if g.gaps.blur(lost) {
			return blurred("a node became NotReady"), true
		}
		return in.timeTo(lost, g.run, "no node was NotReady"), in.due
	})
}

func (g *notReadyGauge) readyBefore(node string, at agent.Time) bool {
	for _, e := range slices.Backward(g.conditions) {
		if e.From == node && e.At < at {
			return *e.Ready
		}
	}
	return true
}
