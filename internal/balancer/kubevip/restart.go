package kubevip

import (
	"context"

	"vlab/internal/balancer"
	"vlab/internal/cluster"
	"vlab/internal/kube"
)

// Restart implements [balancer.Balancer]. Like an install, it starts the holder alone, so that a reset need not move the VIP.
func (in Install) Restart(ctx context.Context, conn *cluster.Conn) error {
	mover := NewMover(conn, in, kube.Name{})
	if err := mover.Clear(ctx); err != nil {
		return err
	}
	if err := balancer.RemoveAddresses(ctx, conn, in.Addresses); err != nil {
		return err
	}
	if err := in.DeleteLeases(ctx, conn); err != nil {
		return err
	}
	return mover.Seat(ctx)
}
