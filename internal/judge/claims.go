package judge

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"vlab/internal/agent"
	"vlab/internal/phrase"
	"vlab/internal/record"
)

// Claims works out who claimed one VIP when. A node does while the address is on its interface, while it
// answers ARP for it, and between two of its ARP frames that follow each other as a holder's do. A MAC that is no node's
// claims in its own name. Of a routed VIP, only the next hops claim.
type Claims struct {
	run    *record.Run
	family family
	// reports has what each node said of its interface, and frames the times of each MAC's frames.
	reports map[string][]report
	frames  map[string][]agent.Time
	// answers has the times at which a MAC began or ceased to answer. Format 1 has none.
	answers []record.Event
	// routes has each change of the router's route.
	routes []route
}

type report struct {
	at agent.Time
	agent.Claim
}

// Stretch is a time during which the same nodes claimed the VIP, of those that clients could reach.
type Stretch struct {
	From, To  agent.Time
	Claimants []string
	// VIP is "the VIP", with its family if the run has two.
	VIP string
	// Stray is a node that was cut off and answered all the same, so that a client could not count on finding another.
	Stray string
}

// String says who claimed the VIP.
func (s Stretch) String() string {
	if s.Stray != "" {
		return fmt.Sprintf("%q was cut off and answered for %s", s.Stray, s.VIP)
	}
	if len(s.Claimants) == 0 {
		return "no node answered for " + s.VIP
	}
	return phrase.And(phrase.Quoted(s.Claimants)) + " claimed " + s.VIP
}

// endless says so if only vlab put an end to the stretch, and its length therefore means nothing.
func (s Stretch) endless(run *record.Run) string {
	switch m := run.Marks; {
	case s.To >= m.End:
		return s.String() + " when the run ended"
	case run.AutoHold && s.From < m.Undo && s.To >= m.Undo:
		return fmt.Sprintf("%s when vlab ended the fault, after %.0f s", s, m.Undo.Sub(m.InPlace).Seconds())
	}
	return ""
}

// NewClaims returns those of each of a run's VIPs, before any of its events.
func NewClaims(run *record.Run) (all []*Claims) {
	families := []family{""}
	if run.DualStack {
		families = []family{ipv4, ipv6}
	}
	for _, f := range families {
		all = append(all, &Claims{run: f.viewOf(run), family: f, reports: map[string][]report{}, frames: map[string][]agent.Time{}})
	}
	return all
}

// viewOf returns a run as the family's clients met it: they could reach a node that was silent only in the other.
func (f family) viewOf(run *record.Run) *record.Run {
	view := *run
	view.Injections = slices.Clone(run.Injections)
	for i, in := range run.Injections {
		view.Injections[i].Unreachable = slices.DeleteFunc(slices.Clone(in.Unreachable), func(node string) bool {
			only, partly := in.SilentIn[node]
			return partly && family(only) != f
		})
	}
	return &view
}

// See takes the run's next event.
func (c *Claims) See(e record.Event) {
	switch {
	case !c.family.has(e):
	case e.NextHops != nil:
		c.routes = append(c.routes, route{e.At, *e.NextHops})
	case c.run.Routed:
	case e.Claim != nil:
		c.reports[e.From] = append(c.reports[e.From], report{e.At, *e.Claim})
	case e.ARP != nil:
		c.frames[e.ARP.MAC] = append(c.frames[e.ARP.MAC], e.At)
	case e.Answer != nil:
		c.answers = append(c.answers, e)
	}
}

// unseen says why the record cannot tell who had the VIP, or is empty. A load balancer need not put the address on
// an interface, and then only its answers tell.
func (c *Claims) unseen() string {
	switch {
	case c.run.Routed && len(c.nextHops()) == 0:
		return "the router never had a route to the VIP"
	case c.run.Routed:
	case len(c.reports) == 0:
		return "no node reported its addresses"
	case len(c.addresses()) == 0 && len(c.answering(0)) == 0:
		return "no node ever had the VIP on its interface or answered ARP for it"
	}
	return ""
}

// edge changes the number of reasons for which somebody claims the VIP, or cannot be reached.
type edge struct {
	at              agent.Time
	who             string
	claims, cutOffs int
}

// Doubles returns the double claims from the injection to the end of the run, in order.
func (c *Claims) Doubles() []Stretch {
	// A node is back at some time during the undo. Its start hides no double claim.
	back := func(in record.Injection, node string) agent.Time {
		if slices.Contains(in.Rebooted, node) {
			return in.Undone
		}
		return in.Undo
	}
	all := c.stretches(slices.Concat(c.addresses(), c.announcements(), c.answering(0), c.cutOffs(back), c.reachedAnyway()))
	return slices.DeleteFunc(all, func(s Stretch) bool { return len(s.Claimants) < 2 })
}

// Gaps returns the times without a claim, in order. The interfaces give exact times. The answers are coarser,
// and also show an address that is there and cannot be found.
func (c *Claims) Gaps() (gaps []Stretch) {
	cutOffs := c.cutOffs(func(in record.Injection, _ string) agent.Time { return in.Undone })
	all := c.strays()
	answers := c.answering(agent.AskInterval)
	if len(answers) > 0 {
		answers = append(answers, c.instants()...)
	}
	for _, claims := range [][]edge{c.addresses(), answers, c.nextHops()} {
		if len(claims) > 0 {
			all = append(all, c.stretches(append(claims, cutOffs...))...)
		}
	}
	slices.SortFunc(all, func(a, b Stretch) int { return cmp.Compare(a.From, b.From) })
	for _, s := range all {
		switch last := len(gaps) - 1; {
		case len(s.Claimants) > 0:
		case last >= 0 && s.From <= gaps[last].To:
			gaps[last].To, gaps[last].Stray = max(gaps[last].To, s.To), cmp.Or(s.Stray, gaps[last].Stray)
		default:
			gaps = append(gaps, s)
		}
	}
	return gaps
}

// stretches covers the time from the injection to the end of the run.
func (c *Claims) stretches(edges []edge) (all []Stretch) {
	edges = append(edges, edge{at: c.run.Marks.Inject})
	slices.SortFunc(edges, func(a, b edge) int { return cmp.Compare(a.at, b.at) })
	claims, cutOffs := map[string]int{}, map[string]int{}
	for i, e := range edges {
		claims[e.who] += e.claims
		cutOffs[e.who] += e.cutOffs
		s := Stretch{From: max(e.at, c.run.Marks.Inject), To: c.run.Marks.End, VIP: c.family.vip()}
		if i+1 < len(edges) {
			s.To = min(s.To, edges[i+1].at)
		}
		s.Claimants = slices.DeleteFunc(slices.Sorted(maps.Keys(claims)), func(who string) bool { return claims[who] == 0 || cutOffs[who] > 0 })
		switch last := len(all) - 1; {
		case s.From >= s.To:
		case last >= 0 && slices.Equal(all[last].Claimants, s.Claimants):
			all[last].To = s.To
		default:
			all = append(all, s)
		}
	}
	return all
}

// instants has each frame claim for a moment: an announcement also answers the clients that are asking.
func (c *Claims) instants() (edges []edge) {
	for mac, times := range c.frames {
		for _, at := range times {
			who := c.Owner(mac, at)
			edges = append(edges, edge{at: at, who: who, claims: 1}, edge{at: at + 1, who: who, claims: -1})
		}
	}
	return edges
}

// answering has each MAC claim from its first answer to its last, and for some time more on either side.
func (c *Claims) answering(slack time.Duration) (edges []edge) {
	since := map[string]edge{}
	for _, e := range c.answers {
		switch first, answers := since[e.Answer.MAC]; {
		case e.Answer.Present && !answers:
			since[e.Answer.MAC] = edge{at: e.At.Add(-slack), who: c.Owner(e.Answer.MAC, e.At), claims: 1}
			edges = append(edges, since[e.Answer.MAC])
		case !e.Answer.Present && answers:
			delete(since, e.Answer.MAC)
			edges = append(edges, edge{at: max(e.At.Add(slack), first.at), who: first.who, claims: -1})
		}
	}
	return edges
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
			from, who := times[i], c.Owner(mac, times[i])
			removal := func(e edge) bool { return e.who == who && e.claims < 0 && from <= e.at && e.at <= to }
			if to.Sub(from) <= c.run.ARPInterval+Tolerance && !slices.ContainsFunc(addresses, removal) {
				edges = append(edges, edge{at: from, who: who, claims: 1}, edge{at: to, who: who, claims: -1})
			}
		}
	}
	return edges
}

// Owner returns the node that had a MAC at a time, or else the MAC. A node that reboots may get
// another's MAC, and may use it before it has said so.
func (c *Claims) Owner(mac string, at agent.Time) string {
	who, since := mac, agent.Time(0)
	for _, node := range slices.Sorted(maps.Keys(c.reports)) {
		for _, r := range c.reports[node] {
			if r.MAC == mac && (who == mac || r.at <= at && (r.at > since || since > at)) {
				who, since = node, r.at
			}
		}
	}
	return who
}

func (c *Claims) cutOffs(back func(in record.Injection, node string) agent.Time) (edges []edge) {
	for _, in := range c.run.Injections {
		for _, node := range in.Unreachable {
			edges = append(edges, edge{at: in.Inject, who: node, cutOffs: 1}, edge{at: cmp.Or(back(in, node), c.run.Marks.End), who: node, cutOffs: -1})
		}
	}
	return edges
}
