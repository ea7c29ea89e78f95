package client

import (
	"context"
	"errors"
	"maps"
	"net"
	"slices"
	"sync"
	"syscall"

	"vlab/internal/agent/wire"
)

// Datagrams is the language of a [Flow].
type Datagrams interface {
	Request(Ticket) []byte
	// Answer reads a datagram, which may be none. The ticket is zero if the datagram does not tell it.
	Answer(datagram []byte, latest Ticket) (_ Ticket, _ Answer, ok bool)
}

// Flow is a [Link] in UDP. No error ends it.
type Flow struct {
	wire     *wire.Wire
	conn     net.Conn
	watcher  Watcher
	language Datagrams

	mu       sync.Mutex
	latest   Ticket
	answered bool
	waiting  map[Ticket]chan<- result
}

type result struct {
	answer Answer
	err    error
}

// OpenFlow returns one on a new source port.
func OpenFlow(ctx context.Context, w *wire.Wire, watcher Watcher, language Datagrams) (Link, error) {
	conn, err := w.DialUDP(ctx)
	if err != nil {
		return nil, err
	}
	f := &Flow{wire: w, conn: conn, watcher: watcher, language: language, waiting: map[Ticket]chan<- result{}}
	go f.read()
	return f, nil
}

// Ask implements [Link].
func (f *Flow) Ask(ctx context.Context, t Ticket) (Answer, error) {
	if err := ctx.Err(); err != nil { // its deadline would fail the writes of others
		return Answer{}, err
	}
	done := make(chan result, 1)
	f.mu.Lock()
	f.waiting[t], f.latest = done, max(f.latest, t)
	f.mu.Unlock()
	defer func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		delete(f.waiting, t)
	}()
	// Datagrams that wait for a neighbour can fill the socket's buffer.
	deadline, _ := ctx.Deadline()
	_ = f.conn.SetWriteDeadline(deadline) // if it is closed, the write says so
	// EPERM says that a rule on this very node took the datagram. Elsewhere that gives silence or ICMP, and so it does here.
	if _, err := f.conn.Write(f.language.Request(t)); err != nil && !errors.Is(err, syscall.EPERM) {
		return Answer{}, err
	}
	select {
	case r := <-done:
		return r.answer, r.err
	case <-ctx.Done():
		return Answer{}, ctx.Err()
	}
}

// longestAnswer is how many bytes of a datagram are read. Each request in flight may have a flow, and so a buffer.
const longestAnswer = 4096

func (f *Flow) read() {
	for buffer := make([]byte, longestAnswer); ; {
		n, err := f.conn.Read(buffer)
		if errors.Is(err, net.ErrClosed) {
			return
		}
		f.receive(buffer[:n], err)
	}
}

// receive takes a datagram, or the error that ICMP brought.
func (f *Flow) receive(datagram []byte, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	var t Ticket
	r := result{err: err}
	if err == nil {
		f.wire.Transcript.Message(datagram)
		var ok bool
		if t, r.answer, ok = f.language.Answer(datagram, f.latest); !ok || t > f.latest {
			return
		}
	}
	if t == 0 {
		t = f.guess()
	}
	if err == nil {
		f.answered = true
		f.watcher.Answered(t)
	}
	if done, waits := f.waiting[t]; waits {
		delete(f.waiting, t)
		done <- r
	}
}

// guess picks the newest request that waits. With the oldest, the next answer would cover up each lost datagram.
func (f *Flow) guess() Ticket {
	if _, waits := f.waiting[f.latest]; waits || len(f.waiting) == 0 {
		return f.latest
	}
	return slices.Max(slices.Collect(maps.Keys(f.waiting)))
}

// Close implements [Link].
func (f *Flow) Close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.answered {
		f.wire.Shun(f.conn)
	}
	_ = f.conn.Close()
}
