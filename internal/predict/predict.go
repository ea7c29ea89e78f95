// Package predict derives from the timers what a fault should do. docs/models.md gives the
// derivations.
package predict

import (
	"cmp"
	"time"

	"vlab/internal/agent"
	"vlab/internal/cluster"
	"vlab/internal/record"
)

// Model is what to expect of a fault.
type Model struct {
	// Bands has the prediction for each metric that has one. Unmodelled says why others lack it, unless they have a reason
	// of their own.
	Bands      map[string]record.Band
	Unmodelled string
	reasons    map[string]string
	// Harms has metrics without a band that are above zero at some phase of the timers, however few runs meet it.
	Harms []string
	// RidesOut is set by the model of a stalled API server, and is the length up to which that leaves the VIP in place.
	RidesOut time.Duration
	// Moves is set if the VIP should go to another node, and Removes if the replicas that the fault
	// hits should stop being endpoints.
	Moves, Removes bool
	// Typical and Longest are the times until clients have recovered while the fault lasts.
	Typical, Longest time.Duration
	// Shortest is how long quiet clients prove nothing, because the harm may be yet to come.
	Shortest time.Duration
	// TypicalHeal and LongestHeal are the times from the undo until all is well.
	TypicalHeal, LongestHeal time.Duration
	// ForPods is the part of LongestHeal in which pods may still be stopping or starting.
	ForPods time.Duration
	// silent is how long the packets of an open connection may vanish during the fault before something answers them.
	silent time.Duration
}

// Of returns what a fault's model says, with what follows from the clients' back-offs and retries.
func Of(model func(Situation) Model, s Situation) Model {
	m := model(s)
	if s.Held() {
		m.newcomer(model, s)
	}
	m.outlastBackOff(s)
	m.retry(s)
	return m
}

// Situation is what a fault meets, with one group of clients.
type Situation struct {
	// Balancer is nil without a VIP.
	Balancer Balancer
	Cluster  cluster.Timers
	// OfAPI is set if the VIP is the API server's, so that no kube-proxy forwards it.
	OfAPI bool
	// Local is set under that traffic policy, and Stranded if a node that cannot serve can win the VIP.
	Local, Stranded bool
	// Nodes are those that the fault acts on, and the next say what it takes with them.
	Nodes                          []string
	Holder, ControlPlane, Replicas bool
	// Answering is set if a node that the fault silences still answers ARP and NDP.
	Answering bool
	// The fault's nodes have from FewestLost to MostLost of vlab's own replicas.
	FewestLost, MostLost int
	// Candidates counts the nodes that can have the VIP, other than the holder and those that the fault takes.
	Candidates int
	// NextHops counts the nodes over which a router spreads the clients' connections, and LostHops those that the fault
	// takes. Both are zero if one node has the VIP at a time.
	NextHops, LostHops int
	// Quorum is set if most control planes are spared.
	Quorum bool
	// OutsideClients can be stranded by a stale ARP entry. Clients on nodes cannot.
	OutsideClients bool
	// Client is what each sends. Persistent counts those that keep their connections, in all families.
	Client     agent.Load
	Persistent int
	// Settle is the time without a failure that ends an episode.
	Settle time.Duration
	// ReusesPorts is set if a client comes back to a source port that a node's NAT still remembers.
	ReusesPorts bool
	// ByName is set if each new connection asks cluster DNS first, and Datagrams if the requests go over UDP.
	ByName, Datagrams bool
	Workload          Workload
	// Spread is set if the fault's nodes, or any one, have only some of the replicas. Hinted is set
	// if requests are routed by zone.
	Spread, Hinted bool
	// Hold is zero if the fault lasts until clients have recovered.
	Hold time.Duration
}

// Balancer is a load balancer's part in the models.
type Balancer interface {
	// Failover gives the stages that follow when the holder falls silent.
	Failover(Situation) Failover
	// Partition is the model of nodes that lose the API server, and Stall that of an API server that answers nobody.
	Partition(Situation) Model
	Stall(Situation) Model
	// Freeze and Kill are the models of faults of its own process.
	Freeze(Situation) Model
	Kill(s Situation, gracefully bool) Model
}

// Failover is the stages in which a VIP leaves a silent node.
type Failover struct {
	// Takeover lasts until another node has won. From then, it answers after Claim, and clients use it after Announce.
	Takeover, Claim, Announce Span
	// Advertised is set if one node at a time advertises the VIP to a router, and is when the successor does. Until
	// Takeover, the router may still send half of the connections to the old holder.
	Advertised Span
	// Alone is how long a node that is cut off and runs on may announce the VIP, if that can outlast two takeovers.
	Alone time.Duration
	// Deaf is how long the old holder may have the VIP again, when its link is back, before it answers for it.
	Deaf time.Duration
	// Thaw is how long a frozen holder still claims the VIP when it resumes.
	Thaw Span
	// Repeat is the pause between two of a holder's announcements. It is zero if no timer bounds how often clients are
	// drawn back to the old holder.
	Repeat time.Duration
	// The old holder is well again about AfterThaw or AfterLinkUp after the undo, and LongestHeal at most.
	AfterThaw, AfterLinkUp, LongestHeal time.Duration
	// Unmodelled, if set, says why no stage after Takeover has a bound.
	Unmodelled string
}

// Restart is how long the kubelet takes to notice that a container has ended, and to start it
// again for the first time.
const Restart = 3 * time.Second

// LongestStop is how long a process may take to end when it is asked to.
const LongestStop = 40 * time.Second

// Time predicts a duration.
func (m *Model) Time(metric string, s Span) {
	seconds := func(d time.Duration) float64 { return float64(max(d, 0).Milliseconds()) / 1000 }
	band := record.Band{Low: seconds(s.Low), High: seconds(s.High)}
	if s.Median >= 0 && s.Low < s.High {
		band.Median = new(seconds(s.Median.Round(100 * time.Millisecond)))
	}
	m.set(metric, band)
}

// Count predicts a number.
func (m *Model) Count(metric string, low, high int) {
	m.set(metric, record.Band{Low: float64(low), High: float64(high)})
}

func (m *Model) set(metric string, band record.Band) {
	if m.Bands == nil {
		m.Bands = map[string]record.Band{}
	}
	m.Bands[metric] = band
}

// Unpredicted takes the bands from some metrics, and says why.
func (m *Model) Unpredicted(why string, metrics ...string) {
	if m.reasons == nil {
		m.reasons = map[string]string{}
	}
	for _, metric := range metrics {
		delete(m.Bands, metric)
		m.reasons[metric] = why
	}
}

// Why returns the reason why a metric has no band.
func (m Model) Why(metric string) string {
	return cmp.Or(m.reasons[metric], m.Unmodelled, "the timers do not decide it")
}

// unmoved says why there is no band for a move of the VIP, whatever later turns out to be the clients' reason.
func (m *Model) unmoved(why string) { m.Unpredicted(why, "takeover", "arp_move") }

// staysPut is that reason for a fault that leaves the load balancer alone.
const staysPut = "the fault does not act on the VIP"

// LastAtLeast keeps the fault in place for a time, however well the clients do.
func (m *Model) LastAtLeast(d time.Duration) {
	m.Shortest, m.Typical, m.Longest = max(m.Shortest, d), max(m.Typical, d), max(m.Longest, d)
}

// Withdraw takes all bands away, for one reason.
func (m *Model) Withdraw(why string) { m.Bands, m.reasons, m.Harms, m.Unmodelled = nil, nil, nil, why }

// Unbanded turns a model into that of a case which it does not cover, such as one injection among several, and says why.
func (m Model) Unbanded(why string) Model {
	m.Withdraw(why)
	// A process that keeps ending is started ever later.
	m.LongestHeal, m.ForPods = m.LongestHeal+time.Minute, m.ForPods+time.Minute
	return m
}

// Nothing returns the model of the steady state.
func Nothing(s Situation) Model {
	var m Model
	m.LastAtLeast(10 * time.Second)
	m.unmoved(staysPut)
	m.Unharmed(s)
	m.Count("failures", 0, 0)
	if s.Balancer != nil {
		m.Count("holder_changes", 0, 0)
		m.Time("double_claim", Span{})
		m.Time("unclaimed", Span{})
	}
	return m
}

// Unknown returns the model of a fault that could do anything to its node.
func Unknown(s Situation) Model {
	m := Unexplained(s, "vlab cannot know what a script does")
	if s.Replicas || s.Balancer == nil {
		m.Longest = max(m.Longest, longestUnrouted(s))
	}
	m.outlastLastReplica(s)
	return m
}

// Unexplained returns a model that predicts nothing, and lasts until every timer has run out.
func Unexplained(s Situation, why string) Model {
	m := Model{Unmodelled: why}
	m.LastAtLeast(10 * time.Second)
	if s.Balancer != nil {
		f := s.Balancer.Failover(s)
		m.LastAtLeast(f.Takeover.Plus(f.Announce).High + s.Client.Every)
		m.LongestHeal = f.LongestHeal
		m.unmoved(why)
	}
	m.silent = m.Longest
	return m
}
