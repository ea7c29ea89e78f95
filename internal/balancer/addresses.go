package balancer

import (
	"context"
	"fmt"
	"net/netip"

	"golang.org/x/sync/errgroup"

	"vlab/internal/cluster"
)

// RemoveAddresses takes some VIPs off every node, where an announcer that was killed leaves them.
func RemoveAddresses(ctx context.Context, conn *cluster.Conn, vips []netip.Addr) error {
	var group errgroup.Group
	for _, node := range conn.Cluster.Nodes() {
		for _, vip := range vips {
			group.Go(func() error {
				_, err := conn.Docker.Exec(ctx, conn.Cluster.Container(node), nil, "ip", "address", "flush", "to", netip.PrefixFrom(vip, vip.BitLen()).String())
				if err != nil {
					return fmt.Errorf("on the node %q: %w", node, err)
				}
				return nil
			})
		}
	}
	return group.Wait()
}
