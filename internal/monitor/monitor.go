// Package monitor keeps the latest that agents and watches have seen, and passes it on to a run's record. It decides
// only when a run moves on: the judge reads the record.
package monitor

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"vlab/internal/agent"
	"vlab/internal/record"
)

// Outside names the agent that sees the network as a VIP's clients do.
const Outside = "outside"

// Router names the agent beside the router.
const Router = "router"

// Monitor is safe for concurrent use.
type Monitor struct {
	mu      sync.Mutex
	clock   Clock
	writer  Writer
	clients map[string]streak
	// networks has one for each VIP, by whether that is in IPv6.
	networks map[bool]*network
	// rules has each node's last word on kube-proxy's rules.
	rules map[string]record.Event
}

// Writer takes a run's events.
type Writer interface{ Write(record.Event) }

// Clock maps the host's time to the containers', which is another clock where Docker runs in a VM.
type Clock struct {
	// At the host's time Host, the containers' clock read Agent, and their time of day was Wall.
	Host  time.Time
	Agent agent.Time
	Wall  time.Time
	// Error bounds the error of the mapping.
	Error time.Duration
}

func (c Clock) now() agent.Time { return c.Agent.Add(time.Since(c.Host)) }

// New returns a monitor that waits to hear from some clients.
func New(clients []string) *Monitor {
	m := &Monitor{clients: map[string]streak{}, networks: map[bool]*network{}, rules: map[string]record.Event{}}
	for _, name := range clients {
		m.clients[name] = streak{}
	}
	return m
}

// See takes an agent's observation.
func (m *Monitor) See(from string, seen agent.Message) {
	m.mu.Lock()
	defer m.mu.Unlock()
	e := record.Event{
		At: seen.At, From: from, Request: seen.Request, Connection: seen.Connection,
		ARP: seen.ARP, Answer: seen.Answer, Claim: seen.Claim, NextHops: seen.NextHops, IPv6: seen.IPv6,
		Rules: seen.Rules, Unreadable: seen.Unreadable, CPU: seen.CPU,
	}
	switch {
	case e.Request != nil:
		m.clients[from] = m.clients[from].after(e)
	case e.Connection != nil:
		m.clients[from] = m.clients[from].afterConnection(e)
	case e.Rules != nil || e.Unreadable != "":
		m.rules[from] = e
	case e.CPU != nil: // only the record needs it
	default:
		if m.networks[e.IPv6] == nil {
			m.networks[e.IPv6] = newNetwork()
		}
		m.networks[e.IPv6].see(e)
	}
	if m.writer != nil {
		m.writer.Write(e)
	}
}

// Note records what vlab saw itself, stamped now unless it has a time.
func (m *Monitor) Note(e record.Event) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.writer != nil {
		e.At = cmp.Or(e.At, m.clock.now())
		m.writer.Write(e)
	}
}

// Now reads the record's clock. It means nothing before the first [Monitor.Record].
func (m *Monitor) Now() agent.Time {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.clock.now()
}

// TimeOf maps a time of day on the nodes onto the record's clock.
func (m *Monitor) TimeOf(wall time.Time) agent.Time {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.clock.Agent.Add(wall.Sub(m.clock.Wall))
}

// Record passes all to a writer until [Monitor.Stop], beginning with the claims, the answers, the routes and the rules as they stand.
func (m *Monitor) Record(w Writer, c Clock) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.writer, m.clock = w, c
	now := c.now()
	var standing []map[string]record.Event
	for _, n := range m.inOrder() {
		standing = append(standing, n.claims, n.answers, n.routes)
	}
	for _, latest := range append(standing, m.rules) {
		for _, key := range slices.Sorted(maps.Keys(latest)) {
			e := latest[key]
			e.At = now
			w.Write(e)
		}
	}
}

// Stop ends the recording.
func (m *Monitor) Stop() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.writer = nil
}
