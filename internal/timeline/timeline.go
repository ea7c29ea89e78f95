// Package timeline condenses a run's events into what a person reads. Its size has a limit, however
// long the run was.
package timeline

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"vlab/internal/agent"
	"vlab/internal/judge"
	"vlab/internal/phrase"
	"vlab/internal/record"
)

// mostOfAKind limits the entries of each kind, so that a chatty log crowds nothing else out.
const mostOfAKind = 5000

// Timeline is one run. Times count from the moment that the first fault was in place, or from the start
// of a run that never got there.
type Timeline struct {
	Window
	// Clients has each client's requests, and Claims the times when each node had the VIP, or was a next hop for it.
	Clients, Claims []Lane
	// Lease has a span for each holder in turn, and ARP an instant for each frame.
	Lease, ARP []Span
	// Faults has each time that a fault was in place, and Doubles each double claim.
	Faults, Doubles []Span
	// Steps has the Faults by their fault block. Only in a scenario do they have names and labels.
	Steps []Lane
	// CPU is the host's, if the record has it. In a long run, each is the highest of several samples.
	CPU []Load
	// Entries is everything in words, in order of time. Omitted counts what did not fit.
	Entries []Entry
	Omitted int
	// Brief is the story of the run: Entries without the details, and with one line for clients that fared alike.
	Brief []Entry
}

// Window is the phases of a run.
type Window struct {
	Start, End time.Duration
	// Faulted is set if the run got as far as its fault.
	Faulted bool
}

// Lane is the spans of one client, node or fault block.
type Lane struct {
	Name  string
	Spans []Span
	// Stalls and Ends are those of a held client's connections. An end is an instant, and has Failed unless it was orderly.
	Stalls, Ends []Span
}

// Span is a stretch of time in one state.
type Span struct {
	From, To time.Duration
	// Label is a node, the MAC of no node, the title of a fault, or requests in words.
	Label string
	// Failed is set for requests of which some failed, and Moved for a node other than the first holder.
	Failed, Moved bool
	// Retried is set for requests that all succeeded, and some only when retried.
	Retried bool
	// Share is that of the requests that failed.
	Share float64
}

// Entry is one thing that happened.
type Entry struct {
	// For is how long it lasted, where that varies.
	At, For    time.Duration
	Kind       Kind
	From, Text string
	// Detail is set if the brief form leaves it out.
	Detail bool
}

func byTime(a, b Entry) int { return cmp.Compare(a.At, b.At) }

// Kind is the source of an entry.
type Kind string

// The kinds.
const (
	Mark      Kind = "mark"
	Success   Kind = "ok"
	Failure   Kind = "failed"
	Retried   Kind = "retried"
	Stall     Kind = "stall"
	Broken    Kind = "broken"
	Closed    Kind = "closed"
	Lease     Kind = "lease"
	Claim     Kind = "claim"
	Double    Kind = "double"
	Unclaimed Kind = "unclaimed"
	Watch     Kind = "watch"
	ARP       Kind = "arp"
	Route     Kind = "route"
	Endpoints Kind = "endpoints"
	Node      Kind = "node"
	Restart   Kind = "restart"
	Busy      Kind = "cpu"
	Event     Kind = "event"
	Log       Kind = "log"
)

// HasSpan reports whether entries of the kind are among a timeline's spans as well.
func (k Kind) HasSpan() bool {
	return slices.Contains([]Kind{Success, Failure, Retried, Stall, Broken, Closed, Lease, Claim, Double, ARP, Route, Busy}, k)
}

func zero(m record.Marks) agent.Time { return cmp.Or(m.InPlace, m.Inject, m.Start) }

// WindowOf needs no events.
func WindowOf(run *record.Run) Window {
	m := run.Marks
	end := max(m.Start, m.InPlace, m.Undone, m.End)
	return Window{m.Start.Sub(zero(m)), end.Sub(zero(m)), m.InPlace != 0}
}

// Read condenses a run.
func Read(dir record.Dir, run *record.Run) (*Timeline, error) {
	b := &builder{
		Timeline: Timeline{Window: WindowOf(run)}, run: run, rivals: judge.NewClaims(run),
		clients: map[string]*client{}, claims: map[string][]Span{}, counts: map[Kind]int{},
	}
	if err := dir.Events(run, b.see); err != nil {
		return nil, err
	}
	return b.finish(), nil
}

type builder struct {
	Timeline
	run       *record.Run
	clients   map[string]*client
	claims    map[string][]Span
	rivals    []*judge.Claims
	frames    []record.Event
	samples   []Load
	endpoints string
	// renewed is the last write to the Lease.
	renewed time.Duration
	counts  map[Kind]int
}

// open is the end of a span that has not ended yet.
const open = time.Duration(1<<63 - 1)

// note adds an entry, and reports whether there was room for it.
func (b *builder) note(at time.Duration, kind Kind, from, text string) bool {
	return b.add(Entry{At: at, Kind: kind, From: from, Text: text})
}

func (b *builder) add(e Entry) bool {
	if b.counts[e.Kind]++; b.counts[e.Kind] > mostOfAKind {
		b.Omitted++
		return false
	}
	b.Entries = append(b.Entries, e)
	return true
}

func (b *builder) see(e record.Event) {
	for _, c := range b.rivals {
		c.See(e)
	}
	switch at := e.At.Sub(zero(b.run.Marks)); {
	case e.Request != nil, e.Connection != nil:
		// The judge reads no further either: past the end, only the quick requests are on record.
		if end := b.run.Marks.End; end != 0 && e.At > end {
			return
		}
		if b.clients[e.From] == nil {
			b.clients[e.From] = &client{settle: b.run.GroupOf(e.From).Settle}
		}
		if e.Request != nil {
			b.clients[e.From].see(at, *e.Request)
		} else {
			b.connection(at, e)
		}
	case e.Lease != nil:
		b.lease(at, *e.Lease)
	case e.NextHops != nil:
		b.route(at, e)
	case e.Claim != nil && !b.run.Routed:
		b.claim(at, e)
	case e.ARP != nil:
		b.frames = append(b.frames, e)
	case e.CPU != nil:
		b.cpu(at, *e.CPU)
	case e.Ready != nil && *e.Ready:
		b.note(at, Node, e.From, "is Ready again")
	case e.Ready != nil:
		b.note(at, Node, e.From, "is NotReady")
	case e.Endpoints != nil:
		if text := ready(*e.Endpoints); text != b.endpoints {
			b.endpoints = text
			b.note(at, Endpoints, "", text)
		}
	case e.Restarts > 0:
		b.note(at, Restart, e.From, fmt.Sprintf("restart number %d", e.Restarts))
	case e.CaughtUp:
		b.note(at, Watch, "", "vlab's watch has caught up after a gap")
	case e.Unreadable != "":
		b.note(at, Watch, e.From, "its rules cannot be read: "+e.Unreadable)
	case e.Event != "":
		b.add(Entry{At: at, Kind: Event, From: e.From, Text: e.Event, Detail: true})
	case e.Log != "":
		b.add(Entry{At: at, Kind: Log, From: strings.TrimSpace(e.From + " " + string(e.Source)), Text: e.Log, Detail: true})
	}
}

func ready(nodes []string) string {
	if len(nodes) == 0 {
		return "no replica is ready"
	}
	return phrase.Count(len(nodes), "replica") + " ready, on " + phrase.And(slices.Compact(slices.Sorted(slices.Values(nodes))))
}

// lease keeps the changes of holder. Of the renewals only the last matters: the expiry counts from it.
func (b *builder) lease(at time.Duration, holder string) {
	renewed, name := b.renewed, cmp.Or(holder, "nobody")
	b.renewed = at
	text := "held by " + name
	if n := len(b.Lease); n > 0 {
		last := &b.Lease[n-1]
		if last.Label == name {
			return
		}
		last.To = min(last.To, at)
		before := last.Label + " last renewed it"
		if last.Failed {
			before = "it was last written"
		}
		text += fmt.Sprintf(", %.3fs after %s", (at - renewed).Seconds(), before)
	}
	if b.note(at, Lease, "", text) {
		b.Lease = append(b.Lease, Span{From: at, To: open, Label: name, Moved: holder != b.run.Holder, Failed: holder == "" || holder == record.Nobody})
	}
}

func (b *builder) finish() *Timeline {
	b.announcements()
	b.loads()
	b.phases()
	b.doubles()
	b.gaps()
	for _, name := range slices.SortedFunc(maps.Keys(b.clients), b.compareClients) {
		c := b.clients[name]
		c.finish()
		lane := Lane{Name: name, Stalls: c.stalls, Ends: c.ends}
		for _, s := range c.stretches {
			lane.Spans, b.End = append(lane.Spans, s.span()), max(b.End, s.to)
			e := s.entry(name)
			e.Detail = true
			b.add(e)
		}
		b.Clients = append(b.Clients, lane)
	}
	for _, node := range slices.Sorted(maps.Keys(b.claims)) {
		b.Claims = append(b.Claims, Lane{Name: node, Spans: b.closed(b.claims[node])})
	}
	b.Lease = b.closed(b.Lease)
	slices.SortStableFunc(b.Entries, byTime)
	b.Brief = b.brief()
	return &b.Timeline
}

// compareClients keeps the groups in the order of their blocks. Shorter names first puts client2 before client10.
func (b *builder) compareClients(x, y string) int {
	block := func(client string) int { return slices.Index(b.run.Groups, b.run.GroupOf(client)) }
	return cmp.Or(block(x)-block(y), len(x)-len(y), strings.Compare(x, y))
}

func (b *builder) closed(spans []Span) []Span {
	if n := len(spans); n > 0 && spans[n-1].To == open {
		spans[n-1].To = max(b.End, spans[n-1].From)
	}
	return spans
}
