package client

import (
	"context"
	"errors"
	"time"

	"vlab/internal/agent"
	"vlab/internal/agent/wire"
)

// Client makes the requests of a load. Its caller keeps the schedule.
type Client struct {
	load agent.Load
	connections
}

// connections finds each try its connection.
type connections interface {
	ask(context.Context) (Answer, error)
	setPaused(bool)
	// drop gives up all connections, and harms no request that is under way.
	drop()
}

// Report takes what happened to a held connection, and when. It must not call the client.
type Report func(time.Time, agent.Connection)

// New returns a client that has no connection yet.
func New(load agent.Load, p Protocol, report Report) *Client {
	if load.Reuse == agent.Held {
		return &Client{load, &held{dialer: wire.NewDialer(load), protocol: p, report: report}}
	}
	return &Client{load, newPool(wire.NewDialer(load), p)}
}

// Request makes one, with its retries. It leaves the request's own times to its caller.
func (c *Client) Request(ctx context.Context) agent.Request {
	var retried []agent.Try
	for backoff := c.load.Backoff; ; backoff *= 2 {
		began := time.Now()
		r := c.try(ctx)
		if r.Retried = retried; r.Outcome == agent.OK || len(retried) == c.load.Retries {
			return r
		}
		retried = append(retried, agent.Try{Took: time.Since(began), Outcome: r.Outcome, Status: r.Status})
		select {
		case <-time.After(backoff):
		case <-ctx.Done():
			return r
		}
	}
}

func (c *Client) try(ctx context.Context) agent.Request {
	ctx, cancel := context.WithTimeout(ctx, c.load.Timeout)
	defer cancel()
	a, err := c.ask(ctx)
	if refusal, refused := errors.AsType[Refusal](err); refused {
		a, err = refusal.Answer, nil
	}
	switch {
	case err != nil:
		return agent.Request{Outcome: wire.Outcome(err)}
	case a.OK:
		return agent.Request{Outcome: agent.OK, Node: a.Node}
	default:
		return agent.Request{Outcome: agent.BadStatus, Status: a.Status, Node: a.Node}
	}
}

// Pause says that no request is due until [Client.Resume]. That time is no stall.
func (c *Client) Pause() { c.setPaused(true) }

// Resume ends a pause.
func (c *Client) Resume() { c.setPaused(false) }

// Reconnect has the next requests start on new connections. The old ones are closed when no request can be on them.
func (c *Client) Reconnect() {
	// In this order, the port of each new connection is among the latest.
	if c.load.Ports != nil {
		c.load.Ports.Retire()
	}
	c.drop()
}

// Close gives up the connections, as [Client.Reconnect] does.
func (c *Client) Close() { c.drop() }
