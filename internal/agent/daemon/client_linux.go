package daemon

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"syscall"
	"time"

	"vlab/internal/agent"
)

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

// load sends requests on schedule and reports them in the order in which they were due, so that
// a reader has seen all that came before.
func (a *daemon) load(ctx context.Context, load agent.Load, orders <-chan agent.Call) {
	// Room for all requests in flight, and for an output that stalls for a while.
	const stall = 10 * time.Second
	pending := make(chan chan agent.Message, (load.Timeout+stall)/load.Every+1)
	defer close(pending)
	go func() {
		for result := range pending {
			if m := <-result; ctx.Err() == nil {
				a.send(m)
			}
		}
	}()

	var paused bool
	connections := newPool(load)
	for due, timer := time.Now(), time.NewTimer(0); ; timer.Reset(time.Until(due)) {
		select {
		case <-ctx.Done():
			connections.close()
			return
		case o := <-orders:
			switch {
			case o.Reconnect:
				connections.close()
				if connections = newPool(load); load.Ports != nil {
					load.Ports.Retire()
				}
			case o.Pause > 0:
				paused, due = true, time.Now().Add(o.Pause)
			case paused:
				paused, due = false, time.Now()
			}
		case <-timer.C:
			bePunctual()
			paused = false
			result := make(chan agent.Message, 1)
			pending <- result
			go a.measure(ctx, connections, due, result)
			due = due.Add(load.Every)
		}
	}
}

func (a *daemon) measure(ctx context.Context, connections *pool, due time.Time, result chan<- agent.Message) {
	sent := time.Now()
	request := connections.request(ctx)
	bePunctual()
	request.Late, request.Took = sent.Sub(due), time.Since(sent)
	result <- agent.Message{At: a.clock.at(sent), Request: &request}
}

func classify(err error) agent.Outcome {
	is := func(targets ...error) bool {
		return slices.ContainsFunc(targets, func(target error) bool { return errors.Is(err, target) })
	}
	switch {
	case is(context.DeadlineExceeded, os.ErrDeadlineExceeded, syscall.ETIMEDOUT):
		return agent.Timeout
	case is(syscall.ECONNREFUSED):
		return agent.Refused
	case is(syscall.ECONNRESET, syscall.EPIPE, io.EOF, io.ErrUnexpectedEOF):
		return agent.Reset
	case is(syscall.EHOSTUNREACH, syscall.ENETUNREACH):
		return agent.Unreachable
	default:
		return agent.OtherError
	}
}
