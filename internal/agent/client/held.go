package client

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"vlab/internal/agent"
	"vlab/internal/agent/wire"
)

// held puts all requests on one connection, and makes the next when a request finds none.
type held struct {
	dialer   *wire.Dialer
	protocol Protocol
	report   Report

	// mu also guards the lines.
	mu sync.Mutex
	// current takes the requests, and may still be dialling. It is nil if there is none.
	current *line
	// draining has those that take no more and have not ended, oldest first.
	draining []*line
	stalls   stallTimer
}

// mostDraining bounds the connections that a server has sent away and keeps open, as it may for a stream.
const mostDraining = 16

// line is one connection, from its dial on. It is the [Watcher] of its link.
type line struct {
	of     *held
	cancel context.CancelFunc
	// dialled is closed when link or err is set.
	dialled chan struct{}
	link    Link
	err     error

	answered bool
	// outcome is set when it has ended, and dropped when the client has given it up.
	outcome agent.Outcome
	dropped bool
}

func (h *held) ask(ctx context.Context) (Answer, error) {
	h.mu.Lock()
	ticket := h.stalls.begin(time.Now())
	h.mu.Unlock()
	for moved := false; ; {
		l := h.line()
		select {
		case <-l.dialled:
		case <-ctx.Done():
			return Answer{}, ctx.Err()
		}
		a, err := Answer{}, l.err
		if err == nil {
			a, err = l.link.Ask(ctx, ticket)
		}
		unsent := errors.Is(err, ErrUnsent)
		if unsent {
			l.Draining()
		}
		answered, dropped := l.state()
		switch {
		case err == nil || ctx.Err() != nil:
			return a, err
		case l.err != nil && (dropped || wire.Outcome(err) == agent.Timeout):
			// That dial had an earlier request's time, or was called off. This request has time left for another.
		case unsent && answered:
		case unsent && !moved:
			moved = true // only once, or a server that hangs up on everybody would be dialled without a pause
		default:
			return a, err
		}
	}
}

// line returns the current one, for which it may start a dial.
func (h *held) line() *line {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.current == nil {
		// A dial has a whole timeout, however little is left of the request that starts it.
		ctx, cancel := context.WithTimeout(context.Background(), h.dialer.Load.Timeout)
		h.current = &line{of: h, cancel: cancel, dialled: make(chan struct{})}
		go h.current.dial(ctx)
	}
	return h.current
}

func (h *held) setPaused(paused bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.stalls.setPaused(time.Now(), paused)
}

func (h *held) drop() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, l := range slices.Clone(h.draining) {
		l.drop()
	}
	if h.current != nil {
		h.current.drop()
	}
	h.stalls.reset()
}

func (l *line) dial(ctx context.Context) {
	defer close(l.dialled)
	defer l.cancel()
	h := l.of
	link, err := h.protocol.Hold(ctx, h.dialer.Wire(), l)
	h.mu.Lock()
	defer h.mu.Unlock()
	if l.err = err; err != nil {
		l.forget()
		return
	}
	if l.link = link; l.over() {
		l.finish()
	}
}

func (l *line) state() (answered, dropped bool) {
	l.of.mu.Lock()
	defer l.of.mu.Unlock()
	return l.answered, l.dropped
}

// Answered implements [Watcher].
func (l *line) Answered(t Ticket) {
	h := l.of
	h.mu.Lock()
	defer h.mu.Unlock()
	if l.answered = true; l.dropped {
		return
	}
	if began, stall := h.stalls.answer(time.Now(), t); stall >= agent.ShortestStall {
		h.report(began, agent.Connection{Stall: stall})
	}
}

// Draining implements [Watcher].
func (l *line) Draining() {
	h := l.of
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.current != l {
		return
	}
	if h.current, h.draining = nil, append(h.draining, l); len(h.draining) > mostDraining {
		h.draining[0].drop()
	}
}

// Ended implements [Watcher].
func (l *line) Ended(outcome agent.Outcome) {
	l.of.mu.Lock()
	defer l.of.mu.Unlock()
	if !l.over() {
		l.outcome = outcome
		l.finish()
	}
}

// The rest need the lock.

func (l *line) over() bool { return l.outcome != "" || l.dropped }

func (l *line) drop() {
	l.dropped = true
	l.cancel()
	l.finish()
}

// finish reports the end, and closes the link when no request can be on it any more. During the dial it leaves both to that.
func (l *line) finish() {
	if l.forget(); l.link == nil {
		return
	}
	if !l.dropped {
		l.of.report(time.Now(), agent.Connection{Ended: l.outcome})
	}
	time.AfterFunc(l.of.dialer.Load.Timeout, l.link.Close)
}

func (l *line) forget() {
	h := l.of
	if h.current == l {
		h.current = nil
	}
	h.draining = slices.DeleteFunc(h.draining, func(other *line) bool { return other == l })
}
