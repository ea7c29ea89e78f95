// Package predict derives from the timers what a fault should do. docs/models.md gives the
// derivations.
package predict

import (
	"time"

	"vlab/internal/lab"
	"vlab/internal/record"
)

// Model is what to expect of a fault.
type Model struct {
	// Bands has the prediction for each metric that has one, and Unmodelled says why others lack it.
	Bands      map[string]record.Band
	Unmodelled string
	// Moves is set if the VIP should go to another node, and Removes if the replicas that the fault
	// hits should stop being endpoints.
	Moves, Removes bool
	// Typical and Longest are the times until clients have recovered while the fault lasts.
	Typical, Longest time.Duration
	// Shortest is how long quiet clients prove nothing, because the harm may be yet to come.
	Shortest time.Duration
	// TypicalHeal and LongestHeal are the times from the undo until all is well.
	TypicalHeal, LongestHeal time.Duration
}

// Situation is what a fault meets.
type Situation struct {
	// Timers is nil without a VIP.
	Timers  *lab.Timers
	Cluster lab.ClusterTimers
	// OfAPI is set if the VIP is the API server's, so that no kube-proxy forwards it.
	OfAPI bool
	// Local is set under that traffic policy, and Stranded if a node without a replica can then win.
	Local, Stranded bool
	// What the fault takes.
	Holder, ControlPlane, Replicas bool
	// The fault's nodes have from FewestLost to MostLost of vlab's own replicas.
	FewestLost, MostLost int
	// Candidates counts the nodes that run kube-vip, other than the holder and those that the fault takes.
	Candidates int
	// Quorum is set if most control planes are spared.
	Quorum bool
	// OutsideClients can be stranded by a stale ARP entry. Clients on nodes cannot.
	OutsideClients             bool
	ClientEvery, ClientTimeout time.Duration
	// Settle is the time without a failure that ends an episode.
	Settle time.Duration
	// ReusesPorts is set if a client comes back to a source port that a node's NAT still remembers.
	ReusesPorts bool
	// How the clients connect.
	ByName, Pooled, PlainHTTP bool
	Workload                  Workload
	// Spread is set if the fault's nodes, or any one, have only some of the replicas. Hinted is set
	// if requests are routed by zone.
	Spread, Hinted bool
	// Hold is zero if the fault lasts until clients have recovered.
	Hold time.Duration
}

// LongestStop is how long a process may take to end when it is asked to.
const LongestStop = 40 * time.Second

// span is a band of time. A negative median is none.
type span struct {
	low, median, high time.Duration
}

func between(low, high time.Duration) span { return span{low, -1, high} }

func exactly(d time.Duration) span { return span{d, d, d} }

func (s span) plus(other span) span {
	sum := between(s.low+other.low, s.high+other.high)
	if s.median >= 0 && other.median >= 0 {
		sum.median = s.median + other.median
	}
	return sum
}

// orLater is the later of two spans. It has a median only if that is always the same one.
func (s span) orLater(other span) span {
	switch {
	case s.high <= other.low:
		return other
	case other.high <= s.low:
		return s
	}
	return between(max(s.low, other.low), max(s.high, other.high))
}

// typical is the median, or else the middle.
func (s span) typical() time.Duration {
	if s.median >= 0 {
		return s.median
	}
	return (s.low + s.high) / 2
}

func (m *Model) time(metric string, s span) {
	seconds := func(d time.Duration) float64 { return float64(max(d, 0).Milliseconds()) / 1000 }
	band := record.Band{Low: seconds(s.low), High: seconds(s.high)}
	if s.median >= 0 && s.low < s.high {
		band.Median = new(seconds(s.median.Round(100 * time.Millisecond)))
	}
	m.set(metric, band)
}

func (m *Model) count(metric string, low, high int) {
	m.set(metric, record.Band{Low: float64(low), High: float64(high)})
}

func (m *Model) set(metric string, band record.Band) {
	if m.Bands == nil {
		m.Bands = map[string]record.Band{}
	}
	m.Bands[metric] = band
}

// lastAtLeast keeps the fault in place for a time, however well the clients do.
func (m *Model) lastAtLeast(d time.Duration) {
	m.Shortest, m.Typical, m.Longest = max(m.Shortest, d), max(m.Typical, d), max(m.Longest, d)
}

// Flapping turns the model of one injection into that of several.
func (m Model) Flapping() Model {
	m.Bands, m.Unmodelled = nil, "the models are for a fault that does not flap"
	// A process that keeps ending is started ever later.
	m.LongestHeal += time.Minute
	return m
}

// Nothing returns the model of the steady state.
func Nothing(s Situation) Model {
	var m Model
	m.lastAtLeast(10 * time.Second)
	m.unharmed()
	m.count("failures", 0, 0)
	if s.Timers != nil {
		m.count("holder_changes", 0, 0)
		m.time("double_claim", span{})
		m.time("unclaimed", span{})
	}
	return m
}

// Unknown returns the model of a fault that could do anything to its node.
func Unknown(s Situation) Model {
	m := unexplained(s, "vlab cannot know what a script does")
	if s.Replicas || s.Timers == nil {
		m.Longest = max(m.Longest, longestUnrouted(s))
	}
	m.outlastLastReplica(s)
	return m
}

// unexplained returns a model that predicts nothing, and lasts until every timer has run out.
func unexplained(s Situation, why string) Model {
	m := Model{Unmodelled: why}
	m.lastAtLeast(10 * time.Second)
	if t := s.Timers; t != nil {
		m.lastAtLeast(expiry(s).plus(announcement(*t)).high + s.ClientEvery)
		m.LongestHeal = longestHeal(s)
	}
	return m
}
