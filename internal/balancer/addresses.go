package balancer

import (
	"context"
	"fmt"
	"net/netip"
	"slices"

	"golang.org/x/sync/errgroup"

	"vlab/internal/agent"
	"vlab/internal/cluster"
	"vlab/internal/record"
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

// ClearLeftovers removes some VIPs from nodes that should not have them, for no later announcer does. It adds that to
// the run's findings, and reports whether there was one to remove.
func (env Env) ClearLeftovers(ctx context.Context, run *record.Run, when string, vips []netip.Addr, nodes []string) (cleared bool, err error) {
	// It may have any prefix length, and the action fails if it is there in no family.
	const script = `found=false; for vip; do ip -o address show dev eth0 to "$vip" | grep -q . && ip address flush dev eth0 to "$vip" && found=true; done; $found`
	remove := agent.Action{Command: []string{"sh", "-c", script, "sh"}}
	for _, vip := range vips {
		remove.Command = append(remove.Command, netip.PrefixFrom(vip, vip.BitLen()).String())
	}
	for _, node := range nodes {
		finding := record.Finding{Kind: record.LeftoverAddress, Text: fmt.Sprintf("%s, the address was left on %q, and vlab removed it", when, node)}
		if slices.Contains(run.Findings, finding) { // one that has come back is somebody's claim
			continue
		}
		reply, err := env.Agents.Try(ctx, node, agent.Call{Run: &remove})
		if err != nil {
			return false, err
		}
		if reply.Error == "" { // or else it has just gone
			cleared, run.Findings = true, append(run.Findings, finding)
		}
	}
	return cleared, nil
}
