package daemon

import (
	"context"
	"errors"
	"time"

	"vlab/internal/agent"
	"vlab/internal/agent/client"
	"vlab/internal/agent/protocol"
)

func (a *daemon) startClient(ctx context.Context, load agent.Load) error {
	speaks, err := protocol.Client(load)
	if err != nil {
		return err
	}
	provideRoots(load)
	a.orders, a.ports = make(chan agent.Call), load.Ports
	go a.load(ctx, load, speaks, a.orders)
	return nil
}

func (a *daemon) tellClient(ctx context.Context, order agent.Call) error {
	if a.orders == nil {
		return errors.New("no client runs here")
	}
	select {
	case a.orders <- order:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// load sends requests on schedule.
func (a *daemon) load(ctx context.Context, load agent.Load, speaks client.Protocol, orders <-chan agent.Call) {
	reports := newReports(load)
	defer close(reports.requests)
	go reports.forward(func(m agent.Message) {
		if ctx.Err() == nil {
			a.send(m)
		}
	})
	c := client.New(load, speaks, func(at time.Time, event agent.Connection) {
		select {
		case reports.connections <- agent.Message{At: a.clock.at(at), Connection: &event}:
		case <-ctx.Done():
		}
	})
	defer c.Close()

	var paused bool
	for due, timer := time.Now(), time.NewTimer(0); ; timer.Reset(time.Until(due)) {
		select {
		case <-ctx.Done():
			return
		case o := <-orders:
			switch {
			case o.Reconnect:
				c.Reconnect()
			case o.Pause > 0:
				c.Pause()
				paused, due = true, time.Now().Add(o.Pause)
			case paused:
				paused, due = false, time.Now()
			}
		case <-timer.C:
			bePunctual()
			paused = false
			c.Resume()
			result := make(chan agent.Message, 1)
			reports.requests <- result
			go a.measure(ctx, c, due, result)
			due = due.Add(load.Every)
		}
	}
}

func (a *daemon) measure(ctx context.Context, c *client.Client, due time.Time, result chan<- agent.Message) {
	sent := time.Now()
	request := c.Request(ctx)
	bePunctual()
	request.Late, request.Took = sent.Sub(due), time.Since(sent)
	result <- agent.Message{At: a.clock.at(sent), Request: &request}
}
