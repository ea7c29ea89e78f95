package observe

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"vlab/internal/agent"
	"vlab/internal/kube"
)

// lastLife is what the API server knew of a node before it was power-cycled. Until that has changed,
// its word on the node's health means nothing.
type lastLife struct {
	heartbeat  string
	containers []string
}

func (s *Session) containersOn(node string) (ids []string) {
	for _, pod := range s.conn.View.Pods.Where(func(pod *corev1.Pod) bool { return pod.Spec.NodeName == s.Cluster.Container(node) }) {
		ids = append(ids, kube.ContainerIDs(pod)...)
	}
	return ids
}

// powerCycle kills nodes and starts them again, and returns when the last was started.
func (s *Session) powerCycle(ctx context.Context, nodes []string) (started agent.Time, err error) {
	// One at a time, so that Docker has only its own address to give each.
	for _, node := range nodes {
		s.rebooted[node] = lastLife{s.conn.Heartbeat(node).Version, s.containersOn(node)}
		old := s.nodes[node]
		old.doomed.Store(true) // it shares the node's processes
		if err := s.host.Docker.PowerCycle(ctx, s.Cluster.Container(node)); err != nil {
			return 0, err
		}
		select {
		case <-old.gone:
		case <-ctx.Done():
			return 0, context.Cause(ctx)
		}
		started = s.live.now()
		if s.VIP != nil {
			s.live.see(node, agent.Message{At: started, Claim: &agent.Claim{MAC: old.mac}})
		}
		if err := s.startOnNode(ctx, s.launcher, node); err != nil {
			return 0, err
		}
		if now := s.nodes[node].ip; now != old.ip {
			return 0, fmt.Errorf("Docker gave the node %q the address %s in place of %s: apply again to mend that", node, now, old.ip) //nolint:staticcheck // a name
		}
	}
	return started, nil
}

// booted returns nil if the API server has heard from each power-cycled node since.
func (s *Session) booted() error {
	for node, last := range s.rebooted {
		stale := slices.ContainsFunc(s.containersOn(node), func(id string) bool { return slices.Contains(last.containers, id) })
		if stale || s.conn.Heartbeat(node).Version == last.heartbeat {
			return fmt.Errorf("the node %q has not reported since it booted", node)
		}
		delete(s.rebooted, node)
	}
	return nil
}
