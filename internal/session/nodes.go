package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"vlab/internal/agent"
	"vlab/internal/cluster"
	"vlab/internal/kube"
	"vlab/internal/wait"
)

// restLimit bounds each wait of a reset. A node that was lost for long needs some heartbeats to be Ready again.
const restLimit = time.Minute

// nodes implements [run.Cluster].
type nodes struct {
	*cluster.Conn
	s *session
	// cleared has the restarts of each pod that no longer count towards a back-off.
	cleared map[types.UID]int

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

// Reset makes the kubelets forget which containers have ended. They wait ever longer to start those again,
// which would make each run differ from the last. A load balancer's pods are its driver's.
func (n *nodes) Reset(ctx context.Context) error {
	if err := wait.Until(ctx, restLimit, "rest", n.NodesAlive); err != nil {
		return err
	}
	kubelets := map[string]bool{}
	for _, pod := range n.View.Pods.Where(func(pod *corev1.Pod) bool { return kube.Restarts(pod) > n.cleared[pod.UID] }) {
		n.cleared[pod.UID] = kube.Restarts(pod)
		_, hit := n.s.hit.Load(pod.UID)
		switch owner := metav1.GetControllerOf(pod); {
		case owner == nil || slices.ContainsFunc(n.s.balancerPods(), func(other *corev1.Pod) bool { return other.UID == pod.UID }):
		case owner.Kind == "Node": // a static pod cannot be replaced from outside
			kubelets[n.Cluster.Node(pod.Spec.NodeName)] = true
		case owner.Name == "kube-proxy" || n.s.workload.IsReplica(pod) || hit:
			if err := n.Replace(ctx, restLimit+n.s.e.Workload.PreStop, pod); err != nil {
				return err
			}
		}
	}
	for node := range kubelets {
		if err := n.restartKubelet(ctx, node); err != nil {
			return err
		}
	}
	return nil
}

func (n *nodes) restartKubelet(ctx context.Context, node string) error {
	if _, err := n.s.agents.Call(ctx, node, agent.Call{Run: &agent.Action{Command: []string{"systemctl", "restart", "kubelet"}}}); err != nil {
		return err
	}
	before := n.Heartbeat(node)
	return wait.Until(ctx, restLimit, "rest", func() error {
		if n.Heartbeat(node) == before {
			return errors.New("a kubelet has not come back")
		}
		return nil
	})
}

func (n *nodes) Recovering() func() error {
	controlled := n.Controlled()
	return func() error { return cmp.Or(controlled(), n.booted(), n.Healthy()) }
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
