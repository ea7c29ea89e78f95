package session

import (
	"context"
	"fmt"

	"vlab/internal/experiment"
	"vlab/internal/host"
	"vlab/internal/workload"
)

// Restart leaves an experiment's load balancer with nothing of earlier runs. A run's reset has to follow.
func Restart(ctx context.Context, h *host.Host, e experiment.Experiment) error {
	conn, err := h.Connect(ctx, e.Cluster)
	if err != nil {
		return err
	}
	defer conn.Close()
	// An apply that was killed has left its Service.
	if err := workload.New(e.Workload, conn, e.VIP, nil).Remove(ctx); err != nil {
		return err
	}
	if err := e.VIP.Restart(ctx, conn); err != nil {
		return fmt.Errorf("cannot restart %s: %w", e.Environment, err)
	}
	return nil
}
