package judge

import (
	"slices"

	"vlab/internal/agent"
)

// route is where the router sent the VIP's traffic from some time on.
type route struct {
	at       agent.Time
	nextHops []string
}

// nextHops has each node claim the VIP while the route leads to it.
func (c *Claims) nextHops() (edges []edge) {
	var last []string
	for _, r := range c.routes {
		for _, node := range last {
			edges = append(edges, edge{at: r.at, who: node, claims: -1})
		}
		for _, node := range r.nextHops {
			edges = append(edges, edge{at: r.at, who: node, claims: 1})
		}
		last = r.nextHops
	}
	return edges
}

// displaced returns the next hops that must go for an injection. One that acts on no node is aimed at the holder.
func (c *Claims) displaced(in injection) []string {
	var before []string
	for _, r := range c.routes {
		if r.at <= in.Inject {
			before = r.nextHops
		}
	}
	hit := slices.Concat(in.Nodes, in.Unreachable)
	if len(hit) == 0 {
		hit = []string{c.run.Holder}
	}
	return slices.DeleteFunc(slices.Clone(before), func(node string) bool { return !slices.Contains(hit, node) || !in.displaces(node) })
}

// rerouted returns when the route first led to some node, and to none that an injection has displaced. It is zero if never.
func (c *Claims) rerouted(in injection) agent.Time {
	displaced := c.displaced(in)
	stale := func(node string) bool { return slices.Contains(displaced, node) }
	for _, r := range c.routes {
		if len(displaced) > 0 && in.spans(r.at) && len(r.nextHops) > 0 && !slices.ContainsFunc(r.nextHops, stale) {
			return r.at
		}
	}
	return 0
}
