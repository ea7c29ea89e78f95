package judge

import (
	"slices"

	"vlab/internal/agent"
	"vlab/internal/record"
)

// Move is the steps by which the VIP left a node after an injection, or should have. The time of one that never came is zero.
type Move struct {
	// Injection is its index in the run.
	Injection int
	// From has the nodes that had to give the VIP up, and To is the one that took it.
	From []string
	To   string
	// Silent is set if clients could not reach one of From, and Shared if the route had other next hops all along.
	Silent, Shared bool
	// Leased is set if a Lease names the holder. Renewed is the last write to it before Elected, and Released one that blanked it.
	Leased                     bool
	Renewed, Released, Elected agent.Time
	// Claimed is when To first had the address or answered for it, and Announced when it sent its first frame.
	// For a routed VIP both are when the route first led to it, and Withdrawn when that no longer led to From.
	Claimed, Announced, Withdrawn agent.Time
}

// movesOf returns those of one VIP.
func movesOf(el *election, c *Claims) (moves []Move) {
	arp, claims := arpGauge{el, c}, c.beginnings()
	for i, in := range injectionsOf(c.run) {
		m := Move{Injection: i, Leased: len(el.writes) > 0}
		if m.Leased {
			m.readLease(el, in)
		}
		if c.run.Routed {
			m.readRoutes(c, in)
		} else {
			holder := arp.announcerAt(in)
			claim := successor(claims, in, holder)
			m.From, m.Claimed, m.Announced = []string{holder}, claim.at, arp.announced(in)
			if m.To == "" {
				m.To = claim.who
			}
		}
		m.Silent = slices.ContainsFunc(m.From, func(node string) bool { return slices.Contains(in.Unreachable, node) })
		if len(m.From) > 0 && (m.Silent || in.Moves || m.To != "" || m.Withdrawn != 0) {
			moves = append(moves, m)
		}
	}
	return moves
}

func (m *Move) readLease(el *election, in injection) {
	holder := el.holderAt(in)
	m.Elected = el.takeover(in)
	for _, w := range el.writes {
		switch {
		case !in.spans(w.at):
		case w.namesNode() && w.holder != holder:
			m.To, m.Renewed = w.holder, min(w.previous, m.Elected)
			return
		case w.holder == "" && w.previous != 0 && m.Released == 0:
			m.Released = w.at
		case w.holder == holder:
			m.Released = 0
		}
	}
}

func (m *Move) readRoutes(c *Claims, in injection) {
	m.From = c.displaced(in)
	left := func(node string) bool { return slices.Contains(m.From, node) }
	for _, r := range c.routes {
		others := slices.DeleteFunc(slices.Clone(r.nextHops), left)
		switch {
		case r.at <= in.Inject:
			m.Shared = len(others) > 0
			continue
		case !in.spans(r.at):
			continue
		case !m.Shared && m.Claimed == 0 && len(others) > 0:
			m.To, m.Claimed, m.Announced = others[0], r.at, r.at
		}
		if m.Withdrawn == 0 && len(others) == len(r.nextHops) {
			m.Withdrawn = r.at
		}
	}
}

// Until returns the end of the time in which things are put down to the i-th injection of a run.
func Until(run *record.Run, i int) agent.Time { return min(injectionsOf(run)[i].until, run.Marks.End) }
