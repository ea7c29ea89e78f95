package judge

import (
	"fmt"
	"maps"
	"slices"

	"vlab/internal/agent"
	"vlab/internal/record"
)

func propagation() Metric {
	return Metric{
		Name: "propagation", Only: withWorkload(),
		Doc: "How long the nodes took to follow a change in the Service's replicas. " +
			"It runs from a change in the ready endpoints until kube-proxy's rules have followed on the last node. " +
			"The value is for the slowest change while the fault lasts. Nodes that the fault cuts off do not count.",
		gauge: func(run *record.Run) gauge { return &propagationGauge{run: run} },
	}
}

type propagationGauge struct {
	run *record.Run
	listings
	gaps watchGaps
	// unreadable is set if a node's rules could not be read at some time.
	unreadable string
}

func (g *propagationGauge) see(e record.Event) {
	g.gaps.see(e)
	g.listings.see(e)
	if e.Unreadable != "" {
		g.unreadable = fmt.Sprintf("the rules of %q could not be read", e.From)
	}
}

func (g *propagationGauge) value() Value {
	if g.unreadable != "" {
		return Value{Missing: g.unreadable}
	}
	slowest := Value{Missing: "no rule had to change"}
	for i := 1; i < len(g.endpoints); i++ {
		before, change := g.endpoints[i-1], g.endpoints[i]
		if change.at < g.run.Marks.Inject || change.at > g.run.Marks.Undo {
			continue
		}
		for _, ip := range slices.Concat(before.ips, change.ips) {
			present := slices.Contains(change.ips, ip)
			// With no ready endpoint, kube-proxy keeps those that are stopping.
			if present == slices.Contains(before.ips, ip) || !change.hasFamilyOf(ip) {
				continue
			}
			if len(g.rules) == 0 {
				return Value{Missing: "no node has rules of kube-proxy's"}
			}
			for _, node := range slices.Sorted(maps.Keys(g.rules)) {
				v, due := g.follows(node, change.at, ip, present)
				if v.Missing != "" {
					return v
				}
				if due {
					slowest = Value{Number: max(slowest.Number, v.Number)}
				}
			}
		}
	}
	return slowest
}

// follows returns how long a node's rules took to follow the coming or going of one address.
func (g *propagationGauge) follows(node string, changed agent.Time, ip string, present bool) (v Value, due bool) {
	reverted, followed := reaches(g.endpoints, changed, ip, !present), reaches(g.rules[node], changed, ip, present)
	switch {
	// With one fault, vlab does not watch the rules of the nodes that it cuts off.
	case IsScenario(g.run) && cutOffAt(g.run, node, changed):
		return Value{}, false
	case g.gaps.blur(changed):
		return blurred("the endpoints changed"), true
	// Every removal would seem to be followed at once.
	case !slices.ContainsFunc(g.rules[node], func(l listing) bool { return l.hasFamilyOf(ip) }):
		return Value{Missing: fmt.Sprintf("the rules of %q never had a replica", node)}, true
	case reverted != 0 && (followed == 0 || followed > reverted): // it was over before kube-proxy looked
		return Value{}, false
	case followed == 0 || g.run.CutShort && followed > g.run.Marks.Undo:
		return Value{Missing: fmt.Sprintf("the rules of %q did not follow", node)}, true
	}
	return seconds(followed.Sub(changed)), true
}
