// Package capture keeps a bounded number of a run's packets, and writes them as a pcapng file. It prefers those around the
// fault, the undo, and each moment at which a client's requests began or ceased to fail.
package capture

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"vlab/internal/agent"
	"vlab/internal/record"
)

// MostPackets bounds a run's file, to about 5 MB.
const MostPackets = 50_000

// Buffer collects the packets of one run. It is safe for concurrent use.
type Buffer struct {
	most int
	// faults returns when faults were injected and undone so far.
	faults func() []agent.Time
	// turns has a lock of its own, for the events of a run must not wait while packets are sorted.
	turns turns

	mu sync.Mutex
	// taps has the name of each place from which packets came.
	taps    []string
	packets []packet
	omitted int
	gaps    []record.Gap
}

type packet struct {
	agent.Packet
	tap int
}

// NewBuffer returns one that keeps at most so many packets, and holds twice as many at times.
func NewBuffer(most int, faults func() []agent.Time) *Buffer {
	return &Buffer{most: most, faults: faults, turns: turns{latest: map[outcome]agent.Time{}}}
}

// See takes an event of the run.
func (b *Buffer) See(e record.Event) {
	if e.Request != nil {
		b.turns.see(e)
	}
}

// Add takes packets that were captured at a client, a node or the router.
func (b *Buffer) Add(tap string, packets []agent.Packet) {
	moments := b.faults()
	b.mu.Lock()
	defer b.mu.Unlock()
	if !slices.Contains(b.taps, tap) {
		b.taps = append(b.taps, tap)
	}
	index := slices.Index(b.taps, tap)
	for _, p := range packets {
		b.packets = append(b.packets, packet{p, index})
	}
	if len(b.packets) > 2*b.most {
		// A request is reported when it has ended, so the newest packets may yet turn out to matter.
		b.trim(append(moments, packets[len(packets)-1].At))
	}
}

// Finish returns the file and its summary. zero is the run's time zero.
func (b *Buffer) Finish(zero agent.Time) ([]byte, record.Capture) {
	moments := append(b.faults(), zero)
	b.mu.Lock()
	defer b.mu.Unlock()
	b.trim(moments)
	return pcapng(b.taps, b.packets, zero), record.Capture{Packets: len(b.packets), Omitted: b.omitted, Gaps: b.gaps}
}

// trim sorts the packets, and keeps those that are nearest to any moment or turn.
func (b *Buffer) trim(moments []agent.Time) {
	slices.SortStableFunc(b.packets, func(p, q packet) int { return cmp.Compare(p.At, q.At) })
	if len(b.packets) <= b.most {
		return
	}
	moments = append(moments, b.turns.all()...)
	slices.Sort(moments)
	distances := make([]time.Duration, len(b.packets))
	for i, p := range b.packets {
		next, _ := slices.BinarySearch(moments, p.At)
		distances[i] = min(p.At.Sub(moments[max(next-1, 0)]).Abs(), p.At.Sub(moments[min(next, len(moments)-1)]).Abs())
	}
	tooFar := slices.Sorted(slices.Values(distances))[b.most]
	var kept []packet
	for i, p := range b.packets {
		if distances[i] < tooFar {
			kept = append(kept, p)
			continue
		}
		if b.omitted++; i > 0 && distances[i-1] >= tooFar {
			b.gaps[len(b.gaps)-1].To = p.At
		} else {
			b.gaps = append(b.gaps, record.Gap{From: p.At, To: p.At})
		}
	}
	b.packets = kept
	b.joinGaps()
}

// joinGaps makes one of those that have no packet between them.
func (b *Buffer) joinGaps() {
	before := func(at agent.Time) int {
		n, _ := slices.BinarySearchFunc(b.packets, at, func(p packet, at agent.Time) int { return cmp.Compare(p.At, at) })
		return n
	}
	slices.SortFunc(b.gaps, func(g, h record.Gap) int { return cmp.Compare(g.From, h.From) })
	var joined []record.Gap
	for _, g := range b.gaps {
		if last := len(joined) - 1; last >= 0 && before(g.From) <= before(joined[last].To) {
			joined[last].To = max(joined[last].To, g.To)
		} else {
			joined = append(joined, g)
		}
	}
	b.gaps = joined
}
