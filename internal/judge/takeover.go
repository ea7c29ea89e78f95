package judge

import (
	"cmp"
	"slices"

	"vlab/internal/record"
)

func takeover() Metric {
	return Metric{
		Name: "takeover", Only: withVIP(), shown: inRuns,
		Doc: "How long it took another node to take over the virtual IP. It runs from the fault until the Lease names another node. " +
			"Without a Lease, it runs until another node claims the VIP, and has no value if the lost node takes the VIP back for good. " +
			"Under BGP, it runs until the route leads only to nodes that the fault has spared.",
		gauge: func(run *record.Run) gauge {
			switch {
			case run.Routed:
				return ofClaims(takeoverByRoute)(run)
			case run.NoLease:
				return ofClaims(takeoverByClaim)(run)
			}
			return leaseGauge{newElection(run)}
		},
	}
}

type leaseGauge struct{ *election }

func (g leaseGauge) value() Value {
	all := markDue(g.run, func(in injection) bool { return in.displaces(g.holderAt(in)) })
	return worstInjection(all, func(in injection) (Value, bool) {
		return in.timeTo(g.takeover(in), g.run, "the Lease never named another node"), in.due
	})
}

func takeoverByRoute(c *Claims) Value {
	all := markDue(c.run, func(in injection) bool { return len(c.displaced(in)) > 0 })
	return worstInjection(all, func(in injection) (Value, bool) {
		return in.timeTo(c.rerouted(in), c.run, "the route never turned to other nodes alone"), in.due
	})
}

func takeoverByClaim(c *Claims) Value {
	claims := c.beginnings()
	holderAt := func(in injection) string {
		holder := c.run.Holder
		for _, e := range claims {
			if e.at < in.Inject {
				holder = e.who
			}
		}
		return holder
	}
	all := markDue(c.run, func(in injection) bool { return in.displaces(holderAt(in)) })
	return worstInjection(all, func(in injection) (Value, bool) {
		if v := c.undone(in, holderAt(in)); v.Missing != "" {
			return v, true
		}
		return in.timeTo(successor(claims, in, holderAt(in)).at, c.run, "no other node claimed the VIP"), in.due
	})
}

// beginnings returns, in order, each time at which a node that clients could reach began to claim the VIP.
func (c *Claims) beginnings() []edge {
	claims := slices.DeleteFunc(slices.Concat(c.addresses(), c.answering(0), c.instants()), func(e edge) bool {
		return e.claims < 0 || e.at < c.run.Marks.Inject || cutOffAt(c.run, e.who, e.at)
	})
	slices.SortFunc(claims, func(a, b edge) int { return cmp.Compare(a.at, b.at) })
	return claims
}

// successor returns the first of some claims in an injection that is not the holder's, or the zero edge.
func successor(claims []edge, in injection, holder string) edge {
	if i := slices.IndexFunc(claims, func(e edge) bool { return e.who != holder && in.spans(e.at) }); i >= 0 {
		return claims[i]
	}
	return edge{}
}
