package monitor

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"vlab/internal/agent"
	"vlab/internal/phrase"
	"vlab/internal/record"
)

// network is what the nodes' interfaces, ARP and the router say of one VIP.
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
	// routes has the router's last report, and withdrawn is when a next hop last went.
	routes    map[string]record.Event
	withdrawn agent.Time
}

func newNetwork() *network {
	return &network{
		claims: map[string]record.Event{}, dropped: map[string]agent.Time{}, answers: map[string]record.Event{}, frames: map[string]int{},
		routes: map[string]record.Event{},
	}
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
	case e.NextHops != nil:
		if slices.ContainsFunc(n.nextHops(), func(node string) bool { return !slices.Contains(*e.NextHops, node) }) {
			n.withdrawn = e.At
		}
		n.routes[Router] = e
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

func (n *network) nextHops() []string {
	if hops := n.routes[Router].NextHops; hops != nil {
		return *hops
	}
	return nil
}

func (n *network) answersFor(node string) bool { return n.answers[n.mac(node)].Answer != nil }

// answerers names the nodes that answer for the VIP, and gives the MAC of what is no node.
func (n *network) answerers() (names []string) {
	for mac := range n.answers {
		name := mac
		for node := range n.claims {
			if n.mac(node) == mac {
				name = strconv.Quote(node)
			}
		}
		names = append(names, name)
	}
	slices.Sort(names)
	return names
}

// inOrder returns the network of each VIP, IPv4 first. Before any is known, that is one of which nothing has been seen.
func (m *Monitor) inOrder() []*network {
	if len(m.networks) == 0 {
		return []*network{newNetwork()}
	}
	return slices.DeleteFunc([]*network{m.networks[false], m.networks[true]}, func(n *network) bool { return n == nil })
}

// read asks about each VIP.
func read[T any](m *Monitor, query func(*network) T) (answers []T) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, n := range m.inOrder() {
		answers = append(answers, query(n))
	}
	return answers
}

func (m *Monitor) ofEachVIP(holds func(*network) bool) bool {
	return !slices.Contains(read(m, holds), false)
}

// nodesWhere returns those that match for some VIP, sorted.
func (m *Monitor) nodesWhere(match func(n *network, node string) bool) []string {
	nodes := slices.Concat(read(m, func(n *network) []string {
		return slices.DeleteFunc(slices.Collect(maps.Keys(n.claims)), func(node string) bool { return !match(n, node) })
	})...)
	slices.Sort(nodes)
	return slices.Compact(nodes)
}

// MAC returns a node's.
func (m *Monitor) MAC(node string) string {
	return read(m, func(n *network) string { return n.mac(node) })[0]
}

// Claimants returns the nodes that have a VIP on their interface.
func (m *Monitor) Claimants() []string {
	return m.nodesWhere(func(n *network, node string) bool { return n.claims[node].Claim.Present })
}

// Answerers returns the nodes that answer ARP for a VIP.
func (m *Monitor) Answerers() []string { return m.nodesWhere((*network).answersFor) }

// Drops returns for each VIP when a node last said that it lacks it.
func (m *Monitor) Drops(node string) []agent.Time {
	return read(m, func(n *network) agent.Time { return n.dropped[node] })
}

// Answers reports whether a node answers ARP for every VIP.
func (m *Monitor) Answers(node string) bool {
	return m.ofEachVIP(func(n *network) bool { return n.answersFor(node) })
}

// Announces reports whether the last announcement of every VIP was a node's.
func (m *Monitor) Announces(node string) bool {
	return m.ofEachVIP(func(n *network) bool { return n.announcer == n.mac(node) })
}

// Announcements returns how often a node has announced every VIP.
func (m *Monitor) Announcements(node string) int {
	return slices.Min(read(m, func(n *network) int { return n.frames[n.mac(node)] }))
}

// AnnouncerChanged returns a time since which every VIP has come to be announced from another MAC.
func (m *Monitor) AnnouncerChanged() agent.Time {
	return slices.Min(read(m, func(n *network) agent.Time { return n.changed }))
}

// Routes returns the next hops of each VIP.
func (m *Monitor) Routes() [][]string { return read(m, (*network).nextHops) }

// Withdrawn returns a time since which every VIP has lost a next hop.
func (m *Monitor) Withdrawn() agent.Time {
	return slices.Min(read(m, func(n *network) agent.Time { return n.withdrawn }))
}

// Rerouted returns when a route last changed.
func (m *Monitor) Rerouted() agent.Time {
	return slices.Max(read(m, func(n *network) agent.Time { return n.routes[Router].At }))
}

// AnswersAlone returns nil if a node alone answers ARP for every VIP.
func (m *Monitor) AnswersAlone(node string) error {
	return cmp.Or(read(m, func(n *network) error {
		switch {
		case !n.answersFor(node):
			return fmt.Errorf("%q has the address and does not answer ARP for it", node)
		case len(n.answers) > 1:
			return fmt.Errorf("%s answer ARP for the address", phrase.And(n.answerers()))
		}
		return nil
	})...)
}

// ErrUnannounced is in the error of a node that answers for the VIP, and has not told those who know another MAC.
var ErrUnannounced = errors.New("has not announced the address")

// AnnouncedAlone returns nil if a node alone answers ARP for every VIP and has announced it last, and since when it has.
func (m *Monitor) AnnouncedAlone(node string) (since agent.Time, err error) {
	if err := m.AnswersAlone(node); err != nil {
		return 0, err
	}
	if !m.Announces(node) {
		return 0, fmt.Errorf("%q %w", node, ErrUnannounced)
	}
	return slices.Max(read(m, func(n *network) agent.Time { return n.changed })), nil
}
