package observe

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"vlab/internal/agent"
	"vlab/internal/docker"
)

// callLimit is far more than any call takes, the first one's wait for the container included.
const callLimit = time.Minute

// agent is vlab's end of a probe in a container.
type remote struct {
	name      string
	container *docker.Attached
	replies   chan agent.Reply
	// gone is closed when the container has exited, and err then says why.
	gone chan struct{}
	err  error
	// doomed is set if its end is expected.
	doomed atomic.Bool

	mu     sync.Mutex // one call at a time
	lastID int
}

// newAgent reads a container's messages until it exits, and hands observations to see.
func newAgent(name string, container *docker.Attached, see func(from string, m agent.Message)) *remote {
	a := &remote{name: name, container: container, replies: make(chan agent.Reply, 1), gone: make(chan struct{})}
	go func() {
		defer close(a.gone)
		for in := json.NewDecoder(container.Stdout); ; {
			var m agent.Message
			if err := in.Decode(&m); err != nil {
				a.stop()
				_, _ = io.Copy(io.Discard, container.Stdout)
				a.err = fmt.Errorf("the probe %q ended: %w", name, cmp.Or(container.Wait(), err))
				return
			}
			if m.Reply == nil {
				see(name, m)
				continue
			}
			select {
			case <-a.replies: // its caller gave up
			default:
			}
			a.replies <- *m.Reply
		}
	}()
	return a
}

// stop ends the probe's input, on which it undoes its fault and exits.
func (a *remote) stop() { _ = a.container.Stdin.Close() }

// try returns the probe's reply, even if that reports an error.
func (a *remote) try(ctx context.Context, call agent.Call) (agent.Reply, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.lastID++
	call.ID = a.lastID
	// If this fails, the container has gone, and that has the better explanation.
	_ = json.NewEncoder(a.container.Stdin).Encode(call)
	for timeout := time.After(callLimit); ; {
		select {
		case reply := <-a.replies:
			if reply.ID == call.ID {
				return reply, nil
			}
		case <-a.gone:
			return agent.Reply{}, a.err
		case <-timeout:
			return agent.Reply{}, fmt.Errorf("the probe %q did not answer in %s", a.name, callLimit)
		case <-ctx.Done():
			return agent.Reply{}, context.Cause(ctx)
		}
	}
}

func (a *remote) call(ctx context.Context, call agent.Call) (agent.Reply, error) {
	reply, err := a.try(ctx, call)
	if err == nil && reply.Error != "" {
		err = fmt.Errorf("on %q: %s", a.name, reply.Error)
	}
	return reply, err
}

func (a *remote) run(ctx context.Context, action agent.Action) error {
	_, err := a.call(ctx, agent.Call{Run: &action})
	return err
}

// clock maps the host's time to the containers', which is another clock where Docker runs in a VM.
type clock struct {
	host  time.Time
	probe agent.Time
	// wall is the containers' time of day at that moment.
	wall time.Time
	// err bounds the error of the mapping.
	err time.Duration
}

func (c clock) now() agent.Time { return c.probe.Add(time.Since(c.host)) }

func (c clock) at(wall time.Time) agent.Time { return c.probe.Add(wall.Sub(c.wall)) }

// readClock keeps the quickest of some round trips, in whose middle the probe read its clock. The time of day
// comes from a survey.
func (a *remote) readClock(ctx context.Context, survey agent.Reply) (clock, error) {
	const trips = 8
	best := clock{err: callLimit}
	for range trips {
		sent := time.Now()
		reply, err := a.call(ctx, agent.Call{})
		if err != nil {
			return best, err
		}
		if half := time.Since(sent) / 2; half < best.err {
			best = clock{sent.Add(half), reply.Began, survey.Survey.Wall.Add(reply.Began.Sub(survey.Began)), half}
		}
	}
	return best, nil
}
