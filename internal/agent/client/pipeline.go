package client

import (
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"sync"

	"vlab/internal/agent"
	"vlab/internal/agent/wire"
)

// Pipeline is a [Link] on which answers come in the order of their requests. The protocol reads them, and passes them on.
// A request that nobody waits for any more takes no memory.
type Pipeline struct {
	wire    *wire.Wire
	conn    io.Closer
	watcher Watcher
	send    func(n int64)
	// turn is held to send. If serial is set, only the answer gives it back.
	turn   chan struct{}
	serial bool
	// ended is closed when cause is set.
	ended chan struct{}
	cause error

	mu             sync.Mutex
	sent, answered int64
	newest         Ticket
	waiting        map[int64]waiter
}

type waiter struct {
	ticket Ticket
	answer chan Answer
}

// NewPipeline returns a link on a connection from [wire.Wire.Hold]. Send writes the n-th request, counted from 1.
func NewPipeline(w *wire.Wire, conn io.Closer, watcher Watcher, send func(n int64)) *Pipeline {
	return &Pipeline{
		wire: w, conn: conn, watcher: watcher, send: send,
		turn: make(chan struct{}, 1), ended: make(chan struct{}), waiting: map[int64]waiter{},
	}
}

// Serial has each request wait for the answer to the last. It must come before the first.
func (p *Pipeline) Serial() *Pipeline {
	p.serial = true
	return p
}

// Ask implements [Link].
func (p *Pipeline) Ask(ctx context.Context, t Ticket) (Answer, error) {
	answer := make(chan Answer, 1)
	n, err := p.enter(ctx, waiter{t, answer})
	if err != nil {
		return Answer{}, err
	}
	select {
	case a := <-answer:
		return a, nil
	case <-p.ended:
		err = p.cause
	case <-ctx.Done():
		err = ctx.Err()
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if delete(p.waiting, n); len(answer) > 0 {
		return <-answer, nil
	}
	return Answer{}, err
}

// enter sends a request when it is its turn.
func (p *Pipeline) enter(ctx context.Context, w waiter) (n int64, err error) {
	select {
	case p.turn <- struct{}{}:
	case <-p.ended:
		return 0, errors.Join(ErrUnsent, p.cause)
	case <-ctx.Done():
		return 0, ctx.Err()
	}
	if err = p.wire.AwaitRoom(ctx); err == nil {
		n, err = p.enlist(w)
	}
	if err == nil {
		p.send(n)
	}
	if err != nil || !p.serial {
		<-p.turn
	}
	return n, err
}

func (p *Pipeline) enlist(w waiter) (int64, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.cause != nil {
		return 0, errors.Join(ErrUnsent, p.cause)
	}
	p.sent++
	p.waiting[p.sent], p.newest = w, w.ticket
	return p.sent, nil
}

// Answer passes on the answer to the oldest request that has none. If there is no such request, it is discarded.
func (p *Pipeline) Answer(a Answer) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.answerThrough(p.answered+1, a)
}

// AnswerNewest passes on an answer in a language in which a request may get none. Giving it to the oldest would cover that up, and
// leave each later request waiting for the answer to another.
func (p *Pipeline) AnswerNewest(a Answer) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.waiting) == 0 {
		p.answerThrough(p.sent, a)
		return
	}
	n := slices.Max(slices.Collect(maps.Keys(p.waiting)))
	w := p.waiting[n]
	delete(p.waiting, n)
	p.answered = max(p.answered, n)
	p.watcher.Answered(w.ticket)
	w.answer <- a
}

// AnswerThrough passes on an answer that stands for the n-th request and all before it.
func (p *Pipeline) AnswerThrough(n int64, a Answer) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.answerThrough(n, a)
}

// LastAnswer passes on an answer with which the server closes the connection.
func (p *Pipeline) LastAnswer(a Answer) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.watcher.Draining()
	p.answerThrough(p.answered+1, a)
	p.fail(io.EOF)
}

func (p *Pipeline) answerThrough(n int64, a Answer) {
	for n <= p.sent && p.answered < n {
		p.answered++
		w, waits := p.waiting[p.answered]
		if delete(p.waiting, p.answered); p.answered == p.sent {
			w.ticket = p.newest
		}
		if p.watcher.Answered(w.ticket); waits {
			w.answer <- a
		}
		if p.serial {
			<-p.turn
		}
	}
}

// Fail ends the link with the error of a read. That is in order if it is [io.EOF], and no request is left unanswered.
func (p *Pipeline) Fail(err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.fail(err)
}

func (p *Pipeline) fail(err error) {
	cause := p.wire.Explain(err)
	if errors.Is(err, io.EOF) && p.answered == p.sent && len(p.waiting) == 0 {
		p.end(agent.OK, cause)
	} else {
		p.end(wire.Outcome(cause), cause)
	}
}

// End ends the link with an outcome of the protocol's choice. The requests that are left unanswered fail with the cause.
func (p *Pipeline) End(outcome agent.Outcome, cause error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.end(outcome, cause)
}

func (p *Pipeline) end(outcome agent.Outcome, cause error) {
	if p.cause == nil {
		p.cause = cause
		p.watcher.Ended(outcome)
		close(p.ended)
		p.Close()
	}
}

// Close implements [Link].
func (p *Pipeline) Close() { _ = p.conn.Close() }
