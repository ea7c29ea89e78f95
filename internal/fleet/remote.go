package fleet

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

// remote is vlab's end of an agent in a container. Calls may overlap.
type remote struct {
	name      string
	container *docker.Attached
	// gone is closed when the container has exited, and err then says why.
	gone chan struct{}
	err  error
	// doomed is set if its end is expected.
	doomed  atomic.Bool
	answers answers
	// loaded is set once it has been made a client.
	loaded bool

	writing sync.Mutex
	mu      sync.Mutex
	lastID  int
	waiting map[int]chan agent.Reply
}

// newRemote reads a container's messages until it exits, and hands observations to see.
func newRemote(name string, container *docker.Attached, see func(from string, m agent.Message)) *remote {
	r := &remote{name: name, container: container, gone: make(chan struct{}), waiting: map[int]chan agent.Reply{}}
	go func() {
		defer close(r.gone)
		for in := json.NewDecoder(container.Stdout); ; {
			var m agent.Message
			if err := in.Decode(&m); err != nil {
				r.stop()
				_, _ = io.Copy(io.Discard, container.Stdout)
				r.err = fmt.Errorf("the agent %q ended: %w", name, cmp.Or(container.Wait(), err))
				return
			}
			if m.Reply == nil {
				r.answers.see(m)
				see(name, m)
			} else {
				r.deliver(*m.Reply)
			}
		}
	}()
	return r
}

func (r *remote) expect() (id int, reply chan agent.Reply) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.lastID++
	r.waiting[r.lastID] = make(chan agent.Reply, 1)
	return r.lastID, r.waiting[r.lastID]
}

func (r *remote) deliver(reply agent.Reply) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if caller, ok := r.waiting[reply.ID]; ok {
		caller <- reply
		delete(r.waiting, reply.ID)
	}
}

// stop ends the agent's input, on which it undoes its faults and exits.
func (r *remote) stop() { _ = r.container.Stdin.Close() }

// try returns the agent's reply, even if that reports an error.
func (r *remote) try(ctx context.Context, call agent.Call) (agent.Reply, error) {
	var replied chan agent.Reply
	call.ID, replied = r.expect()
	r.writing.Lock()
	_ = json.NewEncoder(r.container.Stdin).Encode(call) // if this fails, the container has gone, and that has the better explanation
	r.writing.Unlock()
	select {
	case reply := <-replied:
		return reply, nil
	case <-r.gone:
		return agent.Reply{}, r.err
	case <-time.After(callLimit):
		return agent.Reply{}, fmt.Errorf("the agent %q did not answer in %s", r.name, callLimit)
	case <-ctx.Done():
		return agent.Reply{}, context.Cause(ctx)
	}
}

func (r *remote) call(ctx context.Context, call agent.Call) (agent.Reply, error) {
	reply, err := r.try(ctx, call)
	if err == nil && reply.Error != "" {
		err = fmt.Errorf("on %q: %s", r.name, reply.Error)
	}
	return reply, err
}
