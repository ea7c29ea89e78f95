// Package client has what the clients of all protocols share: pools, held connections and retries.
package client

import (
	"context"
	"errors"

	"vlab/internal/agent"
	"vlab/internal/agent/wire"
)

// Protocol is how a client speaks one.
type Protocol struct {
	// Open makes a connection for one request, or for a pool. If it is nil, a request on a new connection uses Hold.
	Open func(context.Context, *wire.Wire) (Conn, error)
	// Shared is set if one [Conn] carries many requests at once.
	Shared bool
	// Hold makes a held connection. The context bounds only the dial.
	Hold func(context.Context, *wire.Wire, Watcher) (Link, error)
}

// Conn is a new or pooled connection. A new one is reserved for its first request.
type Conn interface {
	// Reserve claims it for one request, unless it is known to be closed or has no room.
	Reserve() bool
	// Ask makes that request. An answer that is no success is no error.
	Ask(context.Context) (Answer, error)
	Close()
}

// Link is a held connection.
type Link interface {
	// Ask makes a request. The end of its context ends the wait, and leaves the connection open.
	Ask(context.Context, Ticket) (Answer, error)
	Close()
}

// Ticket numbers a client's tries, from 1. Zero stands for an unknown one.
type Ticket int64

// Watcher hears what happens on a [Link].
type Watcher interface {
	// Answered is called for each answer, also for one that nobody waits for any more.
	Answered(Ticket)
	// Draining says that the link takes no more requests.
	Draining()
	// Ended says how it ended. Only the first call counts.
	Ended(agent.Outcome)
}

// ErrUnsent is part of the error of a request that the server cannot have acted on, because the link took no more.
var ErrUnsent = errors.New("the connection takes no more requests")

// Answer is what a server said.
type Answer struct {
	OK bool
	// Status is the protocol's own code for it.
	Status, Node string
	// Location is where a redirect leads.
	Location string
}

// Refusal is the error of a dial that the server answered, but not with a connection.
type Refusal struct{ Answer }

func (r Refusal) Error() string { return "refused with the status " + r.Status }

// ErrSingleUse is part of the error of a trial in which a held connection served only its first request.
var ErrSingleUse = errors.New("the second request failed")

// Trial makes one request on a connection of its own, of the kind that the wire's load has. A held one must also take a second.
func (p Protocol) Trial(ctx context.Context, w *wire.Wire) (Answer, error) {
	open, held := p.open, w.Load.Reuse == agent.Held
	if held {
		open = p.openLink
	}
	first, cancel := context.WithTimeout(ctx, w.Load.Timeout)
	defer cancel()
	c, err := open(first, w)
	if err != nil {
		return Answer{}, err
	}
	defer c.Close()
	a, err := c.Ask(first)
	if err != nil || !a.OK || !held {
		return a, err
	}
	second, cancel := context.WithTimeout(ctx, w.Load.Timeout)
	defer cancel()
	if a, err = c.(singleUse).Link.Ask(second, 2); err != nil {
		return a, errors.Join(ErrSingleUse, err)
	}
	return a, nil
}

func (p Protocol) open(ctx context.Context, w *wire.Wire) (Conn, error) {
	if p.Open == nil {
		return p.openLink(ctx, w)
	}
	return p.Open(ctx, w)
}

func (p Protocol) openLink(ctx context.Context, w *wire.Wire) (Conn, error) {
	link, err := p.Hold(ctx, w, unwatched{})
	return singleUse{link}, err
}

type singleUse struct{ Link }

func (singleUse) Reserve() bool                             { return false }
func (s singleUse) Ask(ctx context.Context) (Answer, error) { return s.Link.Ask(ctx, 1) }

type unwatched struct{}

func (unwatched) Answered(Ticket)     {}
func (unwatched) Draining()           {}
func (unwatched) Ended(agent.Outcome) {}
