package session

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"vlab/internal/agent"
	"vlab/internal/cluster"
	"vlab/internal/kube"
)

// restLimit bounds each wait of a reset. A node that was lost for long needs some heartbeats to be Ready again.
const restLimit = time.Minute

// nodes implements [run.Cluster].
type nodes struct {
	*cluster.Conn
	s *session
	// cleared has the restarts of each pod that no longer count towards a back-off.
	cleared map[types.UID]int
	// disturbed is set once a fault of this session has come.
	disturbed bool

	// mu has nodes reboot one at a time, so that Docker has only its own address to give each.
	mu       sync.Mutex
	rebooted map[string]beforeReboot
}

// beforeReboot is what the API server knew of a node then. Until that has changed, its word on the node's health
// means nothing.
type beforeReboot struct {
	heartbeat  string
	containers []string
}

func newNodes(s *session) *nodes {
	return &nodes{Conn: s.conn, s: s, cleared: map[types.UID]int{}, rebooted: map[string]beforeReboot{}}
}

func (n *nodes) Recovering(ctx context.Context) func() error {
	n.disturbed = true
	controlled, current := n.Controlled(), n.daemonsCurrent(ctx)
	return func() error {
		if err := cmp.Or(controlled(), n.booted(), n.Healthy()); err != nil {
			return err
		}
		return current()
	}
}

func (n *nodes) Restarts() (restarts int, pending bool) {
	for _, pod := range n.View.Pods.All() {
		restarts, pending = restarts+kube.Restarts(pod), pending || kube.BackingOff(pod)
	}
	return restarts, pending
}

func (n *nodes) PowerCycle(ctx context.Context, node string) (agent.Time, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.rebooted[node] = beforeReboot{n.Heartbeat(node).Version, n.containersOn(node)}
	return n.s.agents.PowerCycle(ctx, node)
}

func (n *nodes) containersOn(node string) (ids []string) {
	for _, pod := range n.View.Pods.Where(func(pod *corev1.Pod) bool { return pod.Spec.NodeName == n.Cluster.Container(node) }) {
		ids = append(ids, kube.ContainerIDs(pod, "")...)
	}
	return ids
}

// booted returns nil if the API server has heard from each power-cycled node since.
func (n *nodes) booted() error {
	for node, last := range n.rebooted {
		stale := slices.ContainsFunc(n.containersOn(node), func(id string) bool { return slices.Contains(last.containers, id) })
		if stale || n.Heartbeat(node).Version == last.heartbeat {
			return fmt.Errorf("the node %q has not reported since it booted", node)
		}
		delete(n.rebooted, node)
	}
	return nil
}
