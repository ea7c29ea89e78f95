package judge

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"vlab/internal/agent"
	"vlab/internal/record"
)

// Episode is the failures that gave a run its outage, and what the lab did meanwhile.
type Episode struct {
	Client   string
	From, To agent.Time
	// Endless is set if the failures had not ended when vlab gave up, which it did at To.
	Endless bool
	// Own has the requests of Client, Peers those of the others in its group, and Newcomer those of the group's newcomer.
	Own, Newcomer Traffic
	Peers         []Traffic
	// Ends has the ends of the connections that Client held.
	Ends []End
	// Moves and Gaps are those of the VIP that Client asked, and Endpoints the changes behind it.
	Moves     []Move
	Gaps      []Stretch
	Endpoints []EndpointChange
	// Restarts has when the kubelet reported that it had restarted a replica.
	Restarts []agent.Time
	// Troubles has the times in which first tries on new or pooled connections kept failing, for any client.
	Troubles []Span
}

// Span is a stretch of time.
type Span struct{ From, To agent.Time }

// End is that of a held connection.
type End struct {
	At      agent.Time
	Outcome agent.Outcome
}

// episodes gathers what makes up a run's [Episode]s.
type episodes struct {
	run      *record.Run
	outages  *outageGauge
	traffic  map[string]Traffic
	ends     map[string][]End
	troubles map[string][]Span
	election *election
	claims   []*Claims
	replicas replicaHistory
}

func newEpisodes(run *record.Run) *episodes {
	return &episodes{
		run: run, outages: newOutageGauge(run, exposed, ofFault), traffic: map[string]Traffic{}, ends: map[string][]End{},
		troubles: map[string][]Span{}, election: newElection(run), claims: NewClaims(run),
	}
}

func (g *episodes) see(e record.Event) {
	switch {
	case e.Request != nil:
		if g.outages.see(e); atRisk(e, g.run) {
			g.traffic[e.From] = g.traffic[e.From].with(e.At, e.Request)
			g.noteTrouble(e)
		}
	case e.Connection != nil:
		if e.Connection.Ended != "" {
			g.ends[e.From] = append(g.ends[e.From], End{e.At, e.Connection.Ended})
		}
	default:
		g.election.see(e)
		g.replicas.see(e)
		for _, c := range g.claims {
			c.See(e)
		}
	}
}

func (g *episodes) noteTrouble(e record.Event) {
	if e.Request.FirstTry().Outcome == agent.OK || g.run.GroupOf(e.From).Held && !record.IsNewcomer(e.From) {
		return
	}
	spans := g.troubles[e.From]
	if last := len(spans) - 1; last >= 0 && e.At.Sub(spans[last].To) < g.run.Settle {
		spans[last].To = e.At
		return
	}
	g.troubles[e.From] = append(spans, Span{e.At, e.At})
}

// byGroup returns the worst episode of each group that had one, and under the empty name the worst of all.
func (g *episodes) byGroup() map[string]*Episode {
	all := map[string]*Episode{}
	// Failures that never ended are worse than any that did.
	worse := func(a, b clientEpisode) int {
		switch {
		case a.endless == b.endless:
			return cmp.Or(cmp.Compare(b.to-b.from, a.to-a.from), strings.Compare(a.client, b.client))
		case a.endless:
			return -1
		}
		return 1
	}
	for _, e := range slices.SortedFunc(slices.Values(g.outages.episodes()), worse) {
		if group := g.run.GroupOf(e.client).Name; all[group] == nil {
			all[group] = g.describe(e)
			all[""] = cmp.Or(all[""], all[group])
		}
	}
	return all
}

func (g *episodes) describe(e clientEpisode) *Episode {
	group, inIPv6 := g.run.GroupOf(e.client), strings.HasSuffix(e.client, record.IPv6Suffix)
	claims := g.claims[0]
	if inIPv6 {
		claims = g.claims[len(g.claims)-1]
	}
	described := &Episode{
		Client: e.client, From: e.from, To: e.to, Endless: e.endless,
		Restarts: g.replicas.restarts, Endpoints: g.replicas.changes(claims.run, claims.family),
		Ends: slices.DeleteFunc(slices.Clone(g.ends[e.client]), func(end End) bool { return end.At > e.to.Add(group.Timeout) }),
	}
	if g.run.Holder != "" {
		described.Moves, described.Gaps = movesOf(g.election, claims), append(claims.takeBacks(), claims.Gaps()...)
	}
	for _, client := range slices.Sorted(maps.Keys(g.traffic)) {
		described.Troubles = append(described.Troubles, g.troubles[client]...)
		switch traffic := g.traffic[client].around(e.from, e.to); {
		case client == e.client:
			described.Own = traffic
		case g.run.GroupOf(client) != group:
		case !record.IsNewcomer(client):
			described.Peers = append(described.Peers, traffic)
		case strings.HasSuffix(client, record.IPv6Suffix) == inIPv6:
			described.Newcomer = traffic
		}
	}
	return described
}
