package judge

import (
	"slices"

	"vlab/internal/agent"
	"vlab/internal/record"
)

func endpointRemoval() Metric {
	return Metric{
		Name: "endpoint_removal", Doc: "From the fault until the last replica that it hit is no longer a ready endpoint.",
		Only: withWorkload(), shown: inRuns,
		gauge: func(run *record.Run) gauge { return &removalGauge{run: run} },
	}
}

type removalGauge struct {
	run       *record.Run
	gaps      watchGaps
	endpoints []listing
}

func (g *removalGauge) see(e record.Event) {
	if g.gaps.see(e); e.Addresses != nil {
		g.endpoints = append(g.endpoints, listing{e.At, *e.Addresses})
	}
}

func (g *removalGauge) value() Value { return worstInjection(g.run, g.of) }

func (g *removalGauge) of(in injection) (v Value, due bool) {
	if len(in.Replicas) == 0 {
		return Value{Missing: "the fault hit no replica"}, false
	}
	var removed agent.Time
	left := slices.Clone(in.Replicas)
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
	return in.timeTo(removed, g.run, "a replica that the fault hit stayed an endpoint"), true
}
