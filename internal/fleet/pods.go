package fleet

import (
	"context"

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
