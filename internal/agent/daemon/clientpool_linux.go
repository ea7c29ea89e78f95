package daemon

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"vlab/internal/agent"
)

// pool finds each request a connection. Most protocols carry one request at a time, so a request
// that gets no answer takes its connection with it. Those on HTTP/2 share one, which outlives them.
type pool struct {
	load agent.Load
	protocol

	mu   sync.Mutex
	kept []connection
	room int
}

// mostIdle is how many connections are kept after a burst of slow requests.
const mostIdle = 8

func newPool(load agent.Load) *pool {
	p := &pool{load: load, protocol: protocols()[load.Protocol]}
	switch {
	case load.Reuse == agent.Pooled && p.shared:
		p.room = 1
	case load.Reuse == agent.Pooled:
		p.room = mostIdle
	}
	return p
}

// request leaves the times to its caller.
func (p *pool) request(ctx context.Context) agent.Request {
	ctx, cancel := context.WithTimeout(ctx, p.load.Timeout)
	defer cancel()
	switch a, err := p.ask(ctx); {
	case err != nil:
		return agent.Request{Outcome: classify(err)}
	case a.ok:
		return agent.Request{Outcome: agent.OK, Node: a.node}
	default:
		return agent.Request{Outcome: agent.BadStatus, Status: a.status, Node: a.node}
	}
}

func (p *pool) ask(ctx context.Context) (a answer, err error) {
	c, kept := p.take(), p.shared
	if c == nil {
		if c, err = p.open(ctx); err != nil {
			return a, err
		}
		kept = p.shared && p.keep(c)
	}
	if a, err = c.ask(ctx); err == nil && !p.shared {
		kept = p.keep(c)
	}
	if !kept {
		c.close()
	}
	return a, err
}

func (p *pool) open(ctx context.Context) (connection, error) {
	if p.protocol.open == nil {
		return nil, fmt.Errorf("there is no protocol %q", p.load.Protocol)
	}
	return p.protocol.open(ctx, p.load)
}

// take reserves the connection that was kept last, or returns nil.
func (p *pool) take() connection {
	p.mu.Lock()
	defer p.mu.Unlock()
	for last, c := range slices.Backward(p.kept) {
		usable := c.reserve()
		if !usable || !p.shared {
			p.kept = p.kept[:last]
		}
		if usable {
			return c
		}
		p.retire(c)
	}
	return nil
}

func (p *pool) keep(c connection) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.kept) >= p.room {
		return false
	}
	p.kept = append(p.kept, c)
	return true
}

// retire closes a connection when no request can be on it any more.
func (p *pool) retire(c connection) { time.AfterFunc(p.load.Timeout, c.close) }

// close ends all connections, and harms no request that is under way.
func (p *pool) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, c := range p.kept {
		p.retire(c)
	}
	p.kept, p.room = nil, 0
}
