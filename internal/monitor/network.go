package monitor

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"vlab/internal/agent"
	"vlab/internal/phrase"
	"vlab/internal/record"
)

// network is what the nodes' interfaces and ARP say of the VIP.
type network struct {
	// claims has each node's last report, and dropped the time of its last one without the address.
	claims  map[string]record.Event
	dropped map[string]agent.Time
	// answers has the first answer of each MAC that still gives them.
	answers map[string]record.Event
	// announcer is the MAC in the last frame, and changed is when it followed another. frames counts each MAC's.
	announcer string
	changed   agent.Time
	frames    map[string]int
}

func newNetwork() network {
	return network{claims: map[string]record.Event{}, dropped: map[string]agent.Time{}, answers: map[string]record.Event{}, frames: map[string]int{}}
}

func (n *network) see(e record.Event) {
	switch {
	case e.ARP != nil:
		n.frames[e.ARP.MAC]++
		if e.ARP.MAC != n.announcer {
			n.announcer, n.changed = e.ARP.MAC, e.At
		}
	case e.Answer != nil && e.Answer.Present:
		n.answers[e.Answer.MAC] = e
	case e.Answer != nil:
		delete(n.answers, e.Answer.MAC)
	case e.Claim != nil:
		n.claims[e.From] = e
		if !e.Claim.Present {
			n.dropped[e.From] = e.At
		}
	}
}

func (n *network) mac(node string) string {
	if claim := n.claims[node].Claim; claim != nil {
		return claim.MAC
	}
	return "unknown"
}

func read[T any](m *Monitor, query func(*network) T) T {
	m.mu.Lock()
	defer m.mu.Unlock()
	return query(&m.network)
}

// MAC returns a node's.
func (m *Monitor) MAC(node string) string {
	return read(m, func(n *network) string { return n.mac(node) })
}

// Claimants returns the nodes that have the VIP on their interface.
func (m *Monitor) Claimants() []string {
	return read(m, func(n *network) []string {
		return slices.DeleteFunc(slices.Sorted(maps.Keys(n.claims)), func(node string) bool { return !n.claims[node].Claim.Present })
	})
}

// Dropped returns when a node last said that it lacks the VIP.
func (m *Monitor) Dropped(node string) agent.Time {
	return read(m, func(n *network) agent.Time { return n.dropped[node] })
}

// Answers reports whether a node answers ARP for the VIP.
func (m *Monitor) Answers(node string) bool {
	return read(m, func(n *network) bool { return n.answers[n.mac(node)].Answer != nil })
}

// Announces reports whether the last announcement of the VIP was a node's.
func (m *Monitor) Announces(node string) bool {
	return read(m, func(n *network) bool { return n.announcer == n.mac(node) })
}

// Announcements returns how often a node has announced the VIP.
func (m *Monitor) Announcements(node string) int {
	return read(m, func(n *network) int { return n.frames[n.mac(node)] })
}

// AnnouncerChanged returns when the VIP was first announced from where it is announced now.
func (m *Monitor) AnnouncerChanged() agent.Time {
	return read(m, func(n *network) agent.Time { return n.changed })
}

// ErrUnannounced is in the error of a node that answers for the VIP, and has not told those who know another MAC.
var ErrUnannounced = errors.New("has not announced the address")

// AnnouncedAlone returns nil if a node alone answers ARP for the VIP and has announced it last, and since when it has.
func (m *Monitor) AnnouncedAlone(node string) (since agent.Time, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch n := &m.network; {
	case n.answers[n.mac(node)].Answer == nil:
		return 0, fmt.Errorf("%q has the address and does not answer ARP for it", node)
	case len(n.answers) > 1:
		return 0, fmt.Errorf("%s answer ARP for the address", phrase.And(slices.Sorted(maps.Keys(n.answers))))
	case n.announcer != n.mac(node):
		return 0, fmt.Errorf("%q %w", node, ErrUnannounced)
	default:
		return n.changed, nil
	}
}
