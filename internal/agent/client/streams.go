package client

import (
	"context"
	"errors"
	"io"
	"sync"

	"vlab/internal/agent"
	"vlab/internal/agent/wire"
)

// Streams is a [Link] on HTTP/2, where each request has a stream.
type Streams struct {
	wire    *wire.Wire
	watcher Watcher
	conn    Conn

	mu       sync.Mutex
	active   int
	draining bool
	// late has the streams that stay open after their timeout, until they or a later one are answered.
	late map[*stream]struct{}
}

// mostLate is how many streams stay open to see a late answer. The rest are cancelled at their timeout, as a real client's
// are: a proxy that waits for a dead backend would otherwise use up all streams that the connection may have.
const mostLate = 16

type stream struct {
	ticket Ticket
	cancel context.CancelFunc
	// done is closed when answer or err is set.
	done   chan struct{}
	answer Answer
	err    error
}

// NewStreams returns a link on a connection from [wire.Wire.Hold], whose Ask needs no reservation.
func NewStreams(w *wire.Wire, conn Conn, watcher Watcher) *Streams {
	return &Streams{wire: w, watcher: watcher, conn: conn, late: map[*stream]struct{}{}}
}

// Ask implements [Link].
func (s *Streams) Ask(ctx context.Context, t Ticket) (Answer, error) {
	if err := s.wire.AwaitRoom(ctx); err != nil {
		return Answer{}, err
	}
	st, err := s.start(t)
	if err != nil {
		return Answer{}, err
	}
	select {
	case <-st.done:
		return st.answer, st.err
	case <-ctx.Done():
		s.abandon(st)
		return Answer{}, ctx.Err()
	}
}

func (s *Streams) start(t Ticket) (*stream, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.draining {
		return nil, errors.Join(ErrUnsent, io.EOF)
	}
	s.active++
	ctx, cancel := context.WithCancel(context.Background())
	st := &stream{ticket: t, cancel: cancel, done: make(chan struct{})}
	go func() {
		defer cancel()
		st.answer, st.err = s.conn.Ask(ctx)
		s.finish(st)
	}()
	return st, nil
}

func (s *Streams) abandon(st *stream) {
	s.mu.Lock()
	defer s.mu.Unlock()
	select {
	case <-st.done:
	default:
		if len(s.late) < mostLate {
			s.late[st] = struct{}{}
		} else {
			st.cancel()
		}
	}
}

func (s *Streams) finish(st *stream) {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer close(st.done)
	if delete(s.late, st); st.err == nil {
		s.watcher.Answered(st.ticket)
		for earlier := range s.late {
			if earlier.ticket < st.ticket {
				earlier.cancel()
			}
		}
	}
	s.active--
	s.endIfDrained()
}

// Drain takes no more requests, and ends the link in order when the last stream is done.
func (s *Streams) Drain() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.draining = true
	s.watcher.Draining()
	s.endIfDrained()
}

func (s *Streams) endIfDrained() {
	if s.draining && s.active == 0 {
		s.watcher.Ended(agent.OK)
	}
}

// Close implements [Link].
func (s *Streams) Close() { s.conn.Close() }
