package judge

import (
	"cmp"
	"maps"
	"slices"

	"vlab/internal/agent"
	"vlab/internal/record"
)

func arpMove() Metric {
	return Metric{
		Name: "arp_move", Doc: "How long it took until clients were told that the virtual IP had moved. " +
			"It runs from the fault until another MAC address announces the VIP, by ARP or NDP.", Only: onLink(), shown: inRuns,
		gauge: inEachFamily(func(c *Claims) gauge { return arpGauge{newElection(c.run), c} }),
	}
}

type arpGauge struct {
	*election
	claims *Claims
}

func (g arpGauge) see(e record.Event) {
	g.election.see(e)
	g.claims.See(e)
}

func (g arpGauge) value() Value {
	all := markDue(g.run, func(in injection) bool { return in.displaces(g.announcerAt(in)) })
	return worstInjection(all, func(in injection) (Value, bool) {
		if v := g.claims.undone(in, g.announcerAt(in)); v.Missing != "" {
			return v, true
		}
		return in.timeTo(g.announced(in), g.run, "no other MAC announced the VIP"), in.due
	})
}

// announced returns when the VIP was first announced from another MAC than the holder's, or zero.
func (g arpGauge) announced(in injection) agent.Time {
	own := g.run.HolderMAC
	for _, r := range g.reports[g.announcerAt(in)] {
		if r.at < in.Inject {
			own = cmp.Or(r.MAC, own)
		}
	}
	var others []agent.Time
	for mac, times := range g.claims.frames {
		for _, at := range times {
			// The holder that an earlier fault cut off may go on announcing.
			if mac != own && (!in.inScenario || !cutOffAt(g.run, g.claims.Owner(mac, at), at)) {
				others = append(others, at)
			}
		}
	}
	return earliest(in, others)
}

// announcerAt returns the holder before an injection. Without a Lease, that is the last node to have announced the
// VIP while clients could reach it.
func (g arpGauge) announcerAt(in injection) string {
	if len(g.writes) > 0 {
		return g.holderAt(in)
	}
	holder, since := g.run.Holder, g.run.Marks.Inject
	for _, mac := range slices.Sorted(maps.Keys(g.claims.frames)) {
		for _, at := range g.claims.frames[mac] {
			if node := g.claims.Owner(mac, at); since <= at && at < in.Inject && !cutOffAt(g.run, node, at) {
				holder, since = node, at
			}
		}
	}
	return holder
}
