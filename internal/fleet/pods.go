package fleet

import (
	"context"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"vlab/internal/agent"
	"vlab/internal/docker"
)

func (f *Fleet) inPods() []*client {
	return f.where(func(c *client) bool { return c.Group.InPods() })
}

// EnterPods makes the agents in some containers the clients that have pods, in their order and in the place of any
// earlier ones. They send nothing until [Fleet.Load].
func (f *Fleet) EnterPods(ctx context.Context, containerIDs []string) error {
	group, ctx := errgroup.WithContext(ctx)
	for i, c := range f.inPods() {
		group.Go(func() (err error) {
			c.remote, err = f.launch(ctx, c.Name, docker.Spec{
				Beside: f.e.Cluster.Container(c.Node), Control: true, Args: []string{agent.RelayRole, containerIDs[i]},
			})
			return err
		})
	}
	return group.Wait()
}

// LeavePods ends the clients in pods, so that those can go.
func (f *Fleet) LeavePods(ctx context.Context) error {
	for _, c := range f.inPods() {
		c.doomed.Store(true)
		c.stop()
	}
	for _, c := range f.inPods() {
		select {
		case <-c.gone:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

// Answering returns the nodes that vlab's own server has named in its latest answers to a group's own clients, by
// their names in Kubernetes. Requests from before the last [Fleet.Reconnect] do not count.
func (f *Fleet) Answering(group string) (nodes []string) {
	for _, c := range f.of(group) {
		nodes = append(nodes, c.answers.since(f.Reconnected())...)
	}
	return slices.Compact(slices.Sorted(slices.Values(nodes)))
}

// answers has a client's latest requests whose answers name a node.
type answers struct {
	mu     sync.Mutex
	latest []agent.Message
}

func (a *answers) see(m agent.Message) {
	const most = 32
	if m.Request == nil || m.Request.Node == "" {
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.latest = append(a.latest[max(len(a.latest)-(most-1), 0):], m)
}

func (a *answers) since(at agent.Time) (nodes []string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, m := range a.latest {
		if m.At > at {
			nodes = append(nodes, m.Request.Node)
		}
	}
	return nodes
}
