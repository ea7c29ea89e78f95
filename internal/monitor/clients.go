package monitor

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"vlab/internal/agent"
	"vlab/internal/record"
)

// streak is a client's latest successes.
type streak struct {
	// since is when the first of them was sent, and zero if the last request failed.
	since agent.Time
	last  agent.Time
	// failure is how the last request that failed ended.
	failure string
	// broken is when its held connection last broke, which may cost no request.
	broken agent.Time
}

// after goes by the first try, for a lab is not at rest while only retries hide its failures.
func (s streak) after(e record.Event) streak {
	s.last = e.At
	if first := e.Request.FirstTry(); first.Outcome == agent.OK {
		s.since = cmp.Or(s.since, e.At)
	} else {
		s.since, s.failure = 0, first.Result()
	}
	return s
}

func (s streak) afterConnection(e record.Event) streak {
	if e.Connection.Broke() {
		s.broken = e.At
	}
	return s
}

// Steady returns nil if, for the length of time after the moment, every client has only succeeded and no connection has broken.
// It also returns the time up to which all their requests are known.
func (m *Monitor) Steady(after agent.Time, length time.Duration) (known agent.Time, err error) {
	return m.SteadyBut(nil, after, length)
}

// SteadyBut is [Monitor.Steady] for all clients but some.
func (m *Monitor) SteadyBut(except []string, after agent.Time, length time.Duration) (known agent.Time, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	known, since := agent.Time(math.MaxInt64), after
	var lastFailure string
	for _, name := range slices.Sorted(maps.Keys(m.clients)) {
		if slices.Contains(except, name) {
			continue
		}
		s := m.clients[name]
		if s.since > since && s.failure != "" {
			lastFailure = fmt.Sprintf(": a request of %s failed (%s)", name, s.failure)
		}
		if s.broken > max(since, s.since) {
			lastFailure = fmt.Sprintf(": the connection of %s broke", name)
		}
		known, since = min(known, s.last), max(since, s.since, s.broken)
		if s.since == 0 {
			err = fmt.Errorf("the requests of %s fail (%s)", name, cmp.Or(s.failure, "none has ended"))
		}
	}
	if err == nil && known.Sub(since) < length {
		err = fmt.Errorf("the clients have not gone %s without a failure%s", length, lastFailure)
	}
	return known, err
}

// LastSent returns when the latest request that has ended was sent by one of some clients.
func (m *Monitor) LastSent(clients []string) (at agent.Time) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, name := range clients {
		at = max(at, m.clients[name].last)
	}
	return at
}
