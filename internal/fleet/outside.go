package fleet

import (
	"context"

	"vlab/internal/agent"
	"vlab/internal/docker"
)

// startOutside launches a client outside the cluster.
func (f *Fleet) startOutside(ctx context.Context, name string) (*remote, error) {
	return f.launch(ctx, name, docker.Spec{Network: f.e.Cluster.Network(), Args: []string{"client"}})
}

// ForgetNeighbours has the outside clients, or their router, ask anew which MAC has the VIP.
func (f *Fleet) ForgetNeighbours(ctx context.Context) error {
	for _, client := range f.clients {
		if _, err := client.call(ctx, agent.Call{ForgetNeighbours: f.vips()}); err != nil {
			return err
		}
	}
	return nil
}
