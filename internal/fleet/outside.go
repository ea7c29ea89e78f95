package fleet

import (
	"context"

	"vlab/internal/agent"
	"vlab/internal/docker"
)

// startOutside launches a client outside the cluster.
func (f *Fleet) startOutside(ctx context.Context, name string) (*remote, error) {
	client, err := f.launch(ctx, name, docker.Spec{Network: f.e.Cluster.Network(), NetAdmin: true, Args: []string{"client"}})
	if err != nil {
		return nil, err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.neighbours = append(f.neighbours, client)
	return client, nil
}

// ForgetNeighbours has the outside clients, or their router, ask anew which MAC has the VIP.
func (f *Fleet) ForgetNeighbours(ctx context.Context) error {
	for _, client := range f.neighbours {
		if _, err := client.call(ctx, agent.Call{ForgetNeighbours: f.vips()}); err != nil {
			return err
		}
	}
	return nil
}
