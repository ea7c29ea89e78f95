package judge

import (
	"cmp"

	"vlab/internal/agent"
	"vlab/internal/record"
)

func arpMove() Metric {
	return Metric{
		Name: "arp_move", Doc: "From the fault until the VIP is announced from another MAC.", Only: withVIP(), shown: inRuns,
		gauge: func(run *record.Run) gauge { return arpGauge{newElection(run), map[string][]agent.Time{}} },
	}
}

type arpGauge struct {
	*election
	frames map[string][]agent.Time
}

func (g arpGauge) see(e record.Event) {
	if g.election.see(e); e.ARP != nil {
		g.frames[e.ARP.MAC] = append(g.frames[e.ARP.MAC], e.At)
	}
}

func (g arpGauge) value() Value {
	return worstInjection(g.run, func(in injection) (Value, bool) {
		holder, own := g.holderAt(in), g.run.HolderMAC
		for _, r := range g.reports[holder] {
			if r.at < in.Inject {
				own = cmp.Or(r.MAC, own)
			}
		}
		var others []agent.Time
		for mac, times := range g.frames {
			if mac != own {
				others = append(others, earliest(in, times))
			}
		}
		return in.timeTo(earliest(in, others), g.run, "no other MAC announced the VIP"), !in.spared(holder)
	})
}
