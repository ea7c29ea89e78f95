package judge

import (
	"slices"

	"vlab/internal/agent"
	"vlab/internal/record"
)

func endpointRemoval() Metric {
	return Metric{
		Name: "endpoint_removal", Doc: "How long Kubernetes took to remove the affected replicas from the Service. " +
			"It runs from the fault until the last replica that the fault hit is no longer a ready endpoint.",
		Only: withWorkload(), shown: inRuns,
		gauge: func(run *record.Run) gauge { return &removalGauge{run: run} },
	}
}

type removalGauge struct {
	run  *record.Run
	gaps watchGaps
	listings
}

func (g *removalGauge) see(e record.Event) {
	g.gaps.see(e)
	g.listings.see(e)
}

func (g *removalGauge) value() Value {
	due := func(in injection) bool { return len(g.hit(in)) > 0 && (in.Removes || !in.inScenario) }
	return worstInjection(markDue(g.run, due), g.of)
}

// hit returns the replicas that an injection hit, except those that an earlier fault had removed already.
func (g *removalGauge) hit(in injection) []string {
	return slices.DeleteFunc(slices.Clone(in.Replicas), func(ip string) bool {
		return in.inScenario && reaches(g.endpoints, in.Inject-1, ip, false) == in.Inject-1
	})
}

func (g *removalGauge) of(in injection) (v Value, due bool) {
	left := g.hit(in)
	if len(left) == 0 {
		return Value{Missing: "the fault hit no replica"}, false
	}
	var removed agent.Time
	for _, l := range g.endpoints {
		if !in.spans(l.at) {
			continue
		}
		if left = slices.DeleteFunc(left, func(ip string) bool { return !slices.Contains(l.ips, ip) }); len(left) == 0 {
			removed = l.at
			break
		}
	}
	if g.gaps.blur(removed) {
		return blurred("the replica left"), true
	}
	return in.timeTo(removed, g.run, "a replica that the fault hit stayed an endpoint"), in.due
}
