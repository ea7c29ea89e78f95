package fleet

import (
	"context"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"vlab/internal/agent"
	"vlab/internal/docker"
)

// EnterPods makes the agents in some containers the clients, in the order of their names and in the place of any
// earlier ones. They send nothing until [Fleet.Load].
func (f *Fleet) EnterPods(ctx context.Context, containerIDs []string) error {
	group, ctx := errgroup.WithContext(ctx)
	for i, name := range f.e.ClientNames() {
		group.Go(func() (err error) {
			f.clients[i], err = f.launch(ctx, name, docker.Spec{
				Beside: f.e.Cluster.Container(f.e.Clients.Node(i)), Control: true, Args: []string{agent.RelayRole, containerIDs[i]},
			})
			return err
		})
	}
	return group.Wait()
}

// LeavePods ends the clients, so that their pods can go.
func (f *Fleet) LeavePods(ctx context.Context) error {
	for _, client := range f.clients {
		client.doomed.Store(true)
		client.stop()
	}
	for _, client := range f.clients {
		select {
		case <-client.gone:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

// Answering returns the nodes that vlab's own server has named in its latest answers to the cell's own clients, by
// their names in Kubernetes. Requests from before the last [Fleet.Reconnect] do not count.
func (f *Fleet) Answering() (nodes []string) {
	for _, client := range f.own() {
		nodes = append(nodes, client.answers.since(f.Reconnected())...)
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
