// Package predict derives from the timers what a fault should do. docs/cells.md gives the models.
package predict

import (
	"time"

	"vlab/internal/phrase"
	"vlab/providers/internal/cell/record"
	"vlab/providers/internal/lab"
)

// Model is what to expect of a fault.
type Model struct {
	// Bands has the prediction for each metric that has one, and Unmodelled says why others lack it.
	Bands      map[string]record.Band
	Unmodelled string
	// Moves is set if the VIP should go to another node.
	Moves bool
	// Typical and Longest are the times until clients have recovered while the fault lasts.
	Typical, Longest time.Duration
	// Shortest is how long quiet clients prove nothing, because the harm may be yet to come.
	Shortest time.Duration
	// TypicalHeal and LongestHeal are the times from the undo until one node has the VIP.
	TypicalHeal, LongestHeal time.Duration
}

// Situation is a fault that silences some nodes, and what it meets.
type Situation struct {
	// Timers is nil without a VIP.
	Timers *lab.Timers
	// What the fault takes.
	Holder, AllCandidates, ControlPlane, Replicas bool
	// OutsideClients can be stranded by a stale ARP entry. Clients on nodes cannot.
	OutsideClients             bool
	ClientEvery, ClientTimeout time.Duration
	// Hold is zero if the fault lasts until clients have recovered.
	Hold time.Duration
}

const (
	// announce is the time for a new holder to add the address and for clients to notice.
	announce = 500 * time.Millisecond
	// Kubernetes removes a lost node's endpoints after a grace period of 50 s, which it counts from
	// a heartbeat up to 10 s old and checks every 5 s. Nodes' rules follow within a second.
	typicalEndpoints, longestEndpoints = 47 * time.Second, 56400 * time.Millisecond
)

// Silence returns the model for nodes that neither send nor forward anything.
func Silence(s Situation) Model {
	var m Model
	switch {
	case s.Timers == nil:
		m.Unmodelled = "the models are for cells on a kube_vip"
	case s.ControlPlane:
		m.Unmodelled = "the fault takes a control plane"
	case !s.Holder:
		m.Unmodelled = "the fault does not take the holder"
	case s.AllCandidates:
		m.Unmodelled = "the fault takes every node that runs kube-vip"
	default:
		m = silentHolder(s)
	}
	if t := s.Timers; t != nil {
		m.Longest = longestTakeover(*t) + t.ARP + announce + s.ClientEvery
		if s.Holder || s.ControlPlane {
			// A thawed holder leads on until its renewal times out, and its release may time out too.
			// That release can blank the Lease, which costs one more election.
			m.TypicalHeal, m.LongestHeal = t.Renew, 2*t.Renew+t.Retry+longestTakeover(*t)+t.ARP
		}
	}
	if s.Replicas || s.Timers == nil {
		m.Typical, m.Longest = max(m.Typical, typicalEndpoints), max(m.Longest, longestEndpoints)
	}
	// With no move and no endpoint's removal to wait for, only time can show that nothing happens.
	if s.ControlPlane || !m.Moves && !s.Replicas {
		m.Shortest, m.Typical = m.Longest, m.Longest
	}
	return m
}

// The last renewal is up to one retry period old when the holder falls silent. A candidate needs
// one poll to see that renewal, which starts its own count of the lease, and one after the expiry.
func shortestTakeover(t lab.Timers) time.Duration { return t.Lease - t.Retry }
func longestTakeover(t lab.Timers) time.Duration  { return t.Lease + 2*t.Poll() }

func silentHolder(s Situation) Model {
	t := *s.Timers
	low, high := shortestTakeover(t), longestTakeover(t)
	m := Model{Moves: true, Typical: t.Lease + t.Retry + t.ARP/2}
	if s.Hold > 0 && s.Hold < high {
		m.Moves = s.Hold >= low
		m.Unmodelled = "the takeover can take " + phrase.Duration(high) + ", and hold ends the fault before that"
		return m
	}
	announced := high + t.ARP + announce
	m.Bands = map[string]record.Band{"takeover": band(low, high), "arp_move": band(low, announced)}
	switch {
	case s.Replicas:
		m.Unmodelled = "the fault takes replicas too"
	case !s.OutsideClients:
		m.Unmodelled = "clients on nodes do not use the holder"
	default:
		if s.ClientTimeout > time.Second {
			low -= s.ClientTimeout // TCP sends a lost SYN again after a second, within the same request
		}
		if s.ClientEvery > 100*time.Millisecond {
			low, announced = low-s.ClientEvery, announced+s.ClientEvery // sparse requests blur both ends
		}
		m.Bands["outage"] = band(max(low, 0), announced)
	}
	return m
}

func band(low, high time.Duration) record.Band {
	return record.Band{Low: float64(low.Milliseconds()) / 1000, High: float64(high.Milliseconds()) / 1000}
}
