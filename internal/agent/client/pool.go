package client

import (
	"context"
	"slices"
	"sync"
	"time"

	"vlab/internal/agent"
	"vlab/internal/agent/wire"
)

// pool finds each request a connection. Most protocols carry one request at a time, so a request
// that gets no answer takes its connection with it. Those on HTTP/2 share one, which outlives them.
type pool struct {
	dialer *wire.Dialer
	Protocol
	room int

	mu   sync.Mutex
	kept []Conn
	// drops counts them, so that a connection that was in use during one is not kept either.
	drops int
}

// mostIdle is how many connections are kept after a burst of slow requests.
const mostIdle = 8

func newPool(dialer *wire.Dialer, protocol Protocol) *pool {
	p := &pool{dialer: dialer, Protocol: protocol}
	switch pooled := dialer.Load.Reuse == agent.Pooled; {
	case pooled && p.Shared:
		p.room = 1
	case pooled:
		p.room = mostIdle
	}
	return p
}

func (p *pool) ask(ctx context.Context) (a Answer, err error) {
	c, drops := p.take()
	kept := p.Shared
	if c == nil {
		if c, err = p.open(ctx, p.dialer.Wire()); err != nil {
			return a, err
		}
		kept = p.Shared && p.keep(c, drops)
	}
	if a, err = c.Ask(ctx); err == nil && !p.Shared {
		kept = p.keep(c, drops)
	}
	if !kept {
		c.Close()
	}
	return a, err
}

// take reserves the connection that was kept last, or returns nil.
func (p *pool) take() (_ Conn, drops int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for last, c := range slices.Backward(p.kept) {
		usable := c.Reserve()
		if !usable || !p.Shared {
			p.kept = p.kept[:last]
		}
		if usable {
			return c, p.drops
		}
		p.retire(c)
	}
	return nil, p.drops
}

func (p *pool) keep(c Conn, drops int) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.kept) >= p.room || drops != p.drops {
		return false
	}
	p.kept = append(p.kept, c)
	return true
}

// retire closes a connection when no request can be on it any more.
func (p *pool) retire(c Conn) { time.AfterFunc(p.dialer.Load.Timeout, c.Close) }

func (p *pool) setPaused(bool) {}

func (p *pool) drop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, c := range p.kept {
		p.retire(c)
	}
	p.kept = nil
	p.drops++
}
