package observe

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"
	"time"

	"vlab/internal/probe"
	"vlab/providers/internal/cell/record"
)

// live is the latest that the probes and watches have seen. It decides only when a run moves on;
// the judge reads the record, to which live passes every event.
type live struct {
	mu      sync.Mutex
	clock   clock
	clients map[string]streak
	claims  map[string]probe.Claim
	rules   map[string]*[]string
	// announcer is the MAC in the last ARP frame, and announced is when it took over.
	announcer string
	announced probe.Time
	writer    *record.Writer
}

// streak is a client's latest successes.
type streak struct {
	// since is when the first of them was sent, and zero if the last request failed.
	since   probe.Time
	last    probe.Time
	outcome probe.Outcome
}

func newLive(clients []string) *live {
	l := &live{clients: map[string]streak{}, claims: map[string]probe.Claim{}, rules: map[string]*[]string{}}
	for _, name := range clients {
		l.clients[name] = streak{outcome: "none yet"}
	}
	return l
}

func (l *live) see(from string, m probe.Message) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case m.Request != nil:
		s := streak{last: m.At, outcome: m.Request.Outcome}
		if s.outcome == probe.OK {
			s.since = cmp.Or(l.clients[from].since, m.At)
		}
		l.clients[from] = s
	case m.ARP != nil && m.ARP.MAC != l.announcer:
		l.announcer, l.announced = m.ARP.MAC, m.At
	case m.Claim != nil:
		l.claims[from] = *m.Claim
	case m.Rules != nil:
		l.rules[from] = m.Rules
	}
	if l.writer != nil {
		l.writer.Write(record.Event{At: m.At, From: from, Request: m.Request, ARP: m.ARP, Claim: m.Claim, Rules: m.Rules})
	}
}

// note records what vlab saw itself, stamped now unless it has a time.
func (l *live) note(e record.Event) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.writer != nil {
		e.At = cmp.Or(e.At, l.clock.now())
		l.writer.Write(e)
	}
}

func (l *live) now() probe.Time {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.clock.now()
}

// startRecording opens the record with the claims and the rules as they stand.
func (l *live) startRecording(w *record.Writer, c clock) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.writer, l.clock = w, c
	for _, node := range slices.Sorted(maps.Keys(l.claims)) {
		w.Write(record.Event{At: c.now(), From: node, Claim: new(l.claims[node])})
	}
	for _, node := range slices.Sorted(maps.Keys(l.rules)) {
		w.Write(record.Event{At: c.now(), From: node, Rules: l.rules[node]})
	}
}

func (l *live) stopRecording() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.writer = nil
}

// steady returns nil if, for the length of time after the moment, every client has only succeeded.
// It also returns the time up to which all their requests are known.
func (l *live) steady(after probe.Time, length time.Duration) (known probe.Time, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	known, since := probe.Time(math.MaxInt64), after
	for _, name := range slices.Sorted(maps.Keys(l.clients)) {
		s := l.clients[name]
		if known, since = min(known, s.last), max(since, s.since); s.since == 0 {
			err = fmt.Errorf("the requests of %s fail (%s)", name, s.outcome)
		}
	}
	if err == nil && known.Sub(since) < length {
		err = fmt.Errorf("the clients have not succeeded for %s on end", length)
	}
	return known, err
}

// lastSent returns when the latest request that has ended was sent.
func (l *live) lastSent() (at probe.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, s := range l.clients {
		at = max(at, s.last)
	}
	return at
}

// claimants returns the nodes that have the VIP on their interface.
func (l *live) claimants() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.DeleteFunc(slices.Sorted(maps.Keys(l.claims)), func(node string) bool { return !l.claims[node].Present })
}

// announcement returns the MAC that announced the VIP last, and since when it has.
func (l *live) announcement() (mac string, since probe.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.announcer, l.announced
}
