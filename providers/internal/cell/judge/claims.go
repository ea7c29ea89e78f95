package judge

import (
	"cmp"
	"maps"
	"slices"

	"vlab/internal/probe"
	"vlab/providers/internal/cell/record"
)

// Claims works out who claimed the VIP when. A node does while the address is on its interface, and
// between two of its ARP frames that follow each other as a holder's do. A MAC that is no node's
// claims in its own name.
type Claims struct {
	run *record.Run
	// reports has what each node said of its interface, and frames the times of each MAC's frames.
	reports map[string][]report
	frames  map[string][]probe.Time
}

type report struct {
	at probe.Time
	probe.Claim
}

// Double is a time during which the same two or more claimed the VIP.
type Double struct {
	From, To  probe.Time
	Claimants []string
}

// NewClaims returns those of a run, before any of its events.
func NewClaims(run *record.Run) *Claims {
	return &Claims{run, map[string][]report{}, map[string][]probe.Time{}}
}

// See takes the run's next event.
func (c *Claims) See(e record.Event) {
	switch {
	case e.Claim != nil:
		c.reports[e.From] = append(c.reports[e.From], report{e.At, *e.Claim})
	case e.ARP != nil:
		c.frames[e.ARP.MAC] = append(c.frames[e.ARP.MAC], e.At)
	}
}

// anonymous reports whether no node gave its MAC. Each would then seem to compete with its own frames.
func (c *Claims) anonymous() bool {
	for _, reports := range c.reports {
		if slices.ContainsFunc(reports, func(r report) bool { return r.MAC != "" }) {
			return false
		}
	}
	return len(c.reports) > 0
}

// edge changes the number of reasons for which somebody claims the VIP, or cannot be reached.
type edge struct {
	at              probe.Time
	who             string
	claims, cutOffs int
}

// Doubles returns the double claims from the injection to the end of the run, in order.
func (c *Claims) Doubles() (doubles []Double) {
	if c.anonymous() {
		return nil
	}
	edges := slices.Concat(c.addresses(), c.announcements(), c.cutOffs())
	slices.SortFunc(edges, func(a, b edge) int { return cmp.Compare(a.at, b.at) })
	claims, cutOffs := map[string]int{}, map[string]int{}
	for i, e := range edges {
		claims[e.who] += e.claims
		cutOffs[e.who] += e.cutOffs
		d := Double{From: max(e.at, c.run.Marks.Inject), To: c.run.Marks.End}
		if i+1 < len(edges) {
			d.To = min(d.To, edges[i+1].at)
		}
		d.Claimants = slices.DeleteFunc(slices.Sorted(maps.Keys(claims)), func(who string) bool { return claims[who] == 0 || cutOffs[who] > 0 })
		switch last := len(doubles) - 1; {
		case d.From >= d.To || len(d.Claimants) < 2:
		case last >= 0 && doubles[last].To == d.From && slices.Equal(doubles[last].Claimants, d.Claimants):
			doubles[last].To = d.To
		default:
			doubles = append(doubles, d)
		}
	}
	return doubles
}

func (c *Claims) addresses() (edges []edge) {
	for node, reports := range c.reports {
		had := false
		for _, r := range reports {
			switch {
			case r.Present && !had:
				edges = append(edges, edge{at: r.at, who: node, claims: 1})
			case !r.Present && had:
				edges = append(edges, edge{at: r.at, who: node, claims: -1})
			}
			had = r.Present
		}
	}
	return edges
}

func (c *Claims) announcements() (edges []edge) {
	addresses := c.addresses()
	for mac, times := range c.frames {
		slices.Sort(times)
		for i, to := range times[1:] {
			from, who := times[i], c.owner(mac, times[i])
			removal := func(e edge) bool { return e.who == who && e.claims < 0 && from <= e.at && e.at <= to }
			if to.Sub(from) <= c.run.ARPInterval+Tolerance && !slices.ContainsFunc(addresses, removal) {
				edges = append(edges, edge{at: from, who: who, claims: 1}, edge{at: to, who: who, claims: -1})
			}
		}
	}
	return edges
}

// owner returns the node that had a MAC at a time, or else the MAC. A node that reboots may get
// another's MAC, and may use it before it has said so.
func (c *Claims) owner(mac string, at probe.Time) string {
	who, since := mac, probe.Time(0)
	for _, node := range slices.Sorted(maps.Keys(c.reports)) {
		for _, r := range c.reports[node] {
			if r.MAC == mac && (who == mac || r.at <= at && (r.at > since || since > at)) {
				who, since = node, r.at
			}
		}
	}
	return who
}

func (c *Claims) cutOffs() (edges []edge) {
	for _, s := range c.run.Spells {
		for _, node := range s.Unreachable {
			// The node is back at some time during the undo, and the start hides no double claim.
			back := s.Undo
			if slices.Contains(s.Rebooted, node) {
				back = s.Undone
			}
			edges = append(edges, edge{at: s.Inject, who: node, cutOffs: 1}, edge{at: cmp.Or(back, c.run.Marks.End), who: node, cutOffs: -1})
		}
	}
	return edges
}
