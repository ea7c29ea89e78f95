package observe

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"
	"time"

	"vlab/internal/agent"
	"vlab/internal/record"
)

// live is the latest that the probes and watches have seen. It decides only when a run moves on;
// the judge reads the record, to which live passes every event.
type live struct {
	mu      sync.Mutex
	clock   clock
	clients map[string]streak
	claims  map[string]agent.Claim
	// answering has the MACs that answer ARP for the VIP, and rules each node's last word on its rules.
	answering map[string]bool
	rules     map[string]record.Event
	// announcer is the MAC in the last ARP frame, and announced is when it took over.
	announcer string
	announced agent.Time
	// frames counts each MAC's.
	frames   map[string]int
	writer   *record.Writer
	election election
}

// election is what the Lease has been through since the recording began.
type election struct {
	holders map[string]bool
	// silence is the longest time between two writes.
	written agent.Time
	silence time.Duration
}

// streak is a client's latest successes.
type streak struct {
	// since is when the first of them was sent, and zero if the last request failed.
	since agent.Time
	last  agent.Time
	// failure is how the last request that failed ended.
	failure string
}

func newLive(clients []string) *live {
	l := &live{clients: map[string]streak{}, claims: map[string]agent.Claim{}, answering: map[string]bool{}, frames: map[string]int{}, rules: map[string]record.Event{}}
	for _, name := range clients {
		l.clients[name] = streak{}
	}
	return l
}

func (l *live) see(from string, m agent.Message) {
	l.mu.Lock()
	defer l.mu.Unlock()
	e := record.Event{At: m.At, From: from, Request: m.Request, ARP: m.ARP, Answer: m.Answer, Claim: m.Claim, Rules: m.Rules, Unreadable: m.Unreadable}
	switch {
	case m.Request != nil && m.Request.Outcome == agent.OK:
		s := l.clients[from]
		l.clients[from] = streak{cmp.Or(s.since, m.At), m.At, s.failure}
	case m.Request != nil:
		l.clients[from] = streak{last: m.At, failure: m.Request.Result()}
	case m.ARP != nil:
		if l.frames[m.ARP.MAC]++; m.ARP.MAC != l.announcer {
			l.announcer, l.announced = m.ARP.MAC, m.At
		}
	case m.Answer != nil && m.Answer.Present:
		l.answering[m.Answer.MAC] = true
	case m.Answer != nil:
		delete(l.answering, m.Answer.MAC)
	case m.Claim != nil:
		l.claims[from] = *m.Claim
	case m.Rules != nil || m.Unreadable != "":
		l.rules[from] = e
	}
	if l.writer != nil {
		l.writer.Write(e)
	}
}

// note records what vlab saw itself, stamped now unless it has a time.
func (l *live) note(e record.Event) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.writer == nil {
		return
	}
	e.At = cmp.Or(e.At, l.clock.now())
	l.writer.Write(e)
	if el := &l.election; e.Lease != nil {
		el.holders[*e.Lease], el.silence, el.written = true, max(el.silence, e.At.Sub(el.written)), e.At
	}
}

// elections returns what the last recording saw of the Lease.
func (l *live) elections() election {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.election
}

// timeOf maps a time of day on the nodes onto the record's clock.
func (l *live) timeOf(wall time.Time) agent.Time {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.clock.at(wall)
}

func (l *live) now() agent.Time {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.clock.now()
}

// startRecording opens the record with the claims, the answers and the rules as they stand.
func (l *live) startRecording(w *record.Writer, c clock) {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := c.now()
	l.writer, l.clock, l.election = w, c, election{holders: map[string]bool{}, written: now}
	for _, node := range slices.Sorted(maps.Keys(l.claims)) {
		w.Write(record.Event{At: now, From: node, Claim: new(l.claims[node])})
	}
	for _, mac := range slices.Sorted(maps.Keys(l.answering)) {
		w.Write(record.Event{At: now, From: outsideName, Answer: &agent.Answer{MAC: mac, Present: true}})
	}
	for _, node := range slices.Sorted(maps.Keys(l.rules)) {
		e := l.rules[node]
		e.At = now
		w.Write(e)
	}
}

func (l *live) stopRecording() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.writer = nil
}

// steady returns nil if, for the length of time after the moment, every client has only succeeded.
// It also returns the time up to which all their requests are known.
func (l *live) steady(after agent.Time, length time.Duration) (known agent.Time, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	known, since := agent.Time(math.MaxInt64), after
	var lastFailure string
	for _, name := range slices.Sorted(maps.Keys(l.clients)) {
		s := l.clients[name]
		if s.since > since && s.failure != "" {
			lastFailure = fmt.Sprintf(": a request of %s failed (%s)", name, s.failure)
		}
		if known, since = min(known, s.last), max(since, s.since); s.since == 0 {
			err = fmt.Errorf("the requests of %s fail (%s)", name, cmp.Or(s.failure, "none has ended"))
		}
	}
	if err == nil && known.Sub(since) < length {
		err = fmt.Errorf("the clients have not succeeded for %s on end%s", length, lastFailure)
	}
	return known, err
}

// lastSent returns when the latest request that has ended was sent.
func (l *live) lastSent() (at agent.Time) {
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

// answerers returns the MACs that answer ARP for the VIP.
func (l *live) answerers() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Sorted(maps.Keys(l.answering))
}

// announcements returns how often a MAC has announced the VIP.
func (l *live) announcements(mac string) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.frames[mac]
}

// announcement returns the MAC that announced the VIP last, and since when it has.
func (l *live) announcement() (mac string, since agent.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.announcer, l.announced
}
