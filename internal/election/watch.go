package election

import (
	"slices"
	"sync"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"

	"vlab/internal/cluster"
	"vlab/internal/monitor"
	"vlab/internal/record"
)

// Watch adds each write to a Lease to the record. It is safe for concurrent use.
type Watch struct {
	monitor *monitor.Monitor

	mu      sync.Mutex
	history History
}

// History is what a Lease has been through since the recording began.
type History struct {
	Holders []string
	// Written is the time of the last write, and Silence the longest time between two.
	Written time.Time
	Silence time.Duration
}

// Follow starts to watch the Lease that matches.
func Follow(conn *cluster.Conn, m *monitor.Monitor, matches func(*coordinationv1.Lease) bool) *Watch {
	w := &Watch{monitor: m}
	conn.View.Leases.Listen(func(_, object *coordinationv1.Lease) {
		if matches(object) {
			w.see(conn.LeaseOf(object))
		}
	})
	return w
}

func (w *Watch) see(lease cluster.Lease) {
	w.note(lease)
	w.mu.Lock()
	defer w.mu.Unlock()
	h := &w.history
	h.Silence, h.Written = max(h.Silence, time.Since(h.Written)), time.Now()
	if !slices.Contains(h.Holders, lease.Holder) {
		h.Holders = append(h.Holders, lease.Holder)
	}
}

func (w *Watch) note(lease cluster.Lease) {
	e := record.Event{Lease: &lease.Holder}
	if !lease.Acquired.IsZero() {
		e.Term = &record.Term{Number: lease.Transitions, Acquired: w.monitor.TimeOf(lease.Acquired)}
	}
	w.monitor.Note(e)
}

// Record opens a recording, and a new history, with the Lease as it stands.
func (w *Watch) Record(lease cluster.Lease) {
	w.note(lease)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.history = History{Holders: []string{lease.Holder}, Written: time.Now()}
}

// History returns what has been seen so far.
func (w *Watch) History() History {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.history
}

// Renewed reports whether the Lease has been written since a moment, and lately enough for its duration.
func (w *Watch) Renewed(since time.Time, duration time.Duration) bool {
	written := w.History().Written
	return !written.Before(since) && time.Since(written) <= duration
}
