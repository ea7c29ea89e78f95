package judge

import (
	"cmp"
	"slices"

	"vlab/internal/agent"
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
				return inEachFamily(func(c *Claims) gauge { return rerouteGauge{c} })(run)
			case run.NoLease:
				return inEachFamily(func(c *Claims) gauge { return successorGauge{c} })(run)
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

type rerouteGauge struct{ *Claims }

func (g rerouteGauge) see(e record.Event) { g.See(e) }

func (g rerouteGauge) value() Value {
	all := markDue(g.run, func(in injection) bool { return len(g.displaced(in)) > 0 })
	return worstInjection(all, func(in injection) (Value, bool) {
		return in.timeTo(g.rerouted(in), g.run, "the route never turned to other nodes alone"), in.due
	})
}

type successorGauge struct{ *Claims }

func (g successorGauge) see(e record.Event) { g.See(e) }

func (g successorGauge) value() Value {
	// claims has each time at which a node that clients could reach began to claim the VIP.
	claims := slices.DeleteFunc(slices.Concat(g.addresses(), g.answering(0), g.instants()), func(e edge) bool {
		return e.claims < 0 || e.at < g.run.Marks.Inject || cutOffAt(g.run, e.who, e.at)
	})
	slices.SortFunc(claims, func(a, b edge) int { return cmp.Compare(a.at, b.at) })
	holderAt := func(in injection) string {
		holder := g.run.Holder
		for _, e := range claims {
			if e.at < in.Inject {
				holder = e.who
			}
		}
		return holder
	}
	all := markDue(g.run, func(in injection) bool { return in.displaces(holderAt(in)) })
	return worstInjection(all, func(in injection) (Value, bool) {
		var others []agent.Time
		holder := holderAt(in)
		if v := g.undone(in, holder); v.Missing != "" {
			return v, true
		}
		for _, e := range claims {
			if e.who != holder {
				others = append(others, e.at)
			}
		}
		return in.timeTo(earliest(in, others), g.run, "no other node claimed the VIP"), in.due
	})
}
