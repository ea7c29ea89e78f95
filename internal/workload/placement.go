package workload

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"vlab/internal/kube"
	"vlab/internal/wait"
)

// taints returns those that reserve a node, and Kubernetes' own, which come and go with its health.
func (w *Workload) taints(name string) (reserving, passing []corev1.Taint) {
	for _, taint := range kube.ValueOf(w.conn.Node(name)).Spec.Taints {
		if strings.HasPrefix(taint.Key, "node.kubernetes.io/") {
			passing = append(passing, taint)
		} else {
			reserving = append(reserving, taint)
		}
	}
	return reserving, passing
}

// placement returns the nodes in the order in which replicas are dealt out to them: allowed ones
// that no taint reserves, if there are any.
func (w *Workload) placement() []string {
	nodes := slices.DeleteFunc(slices.Clone(w.Nodes), func(node string) bool {
		reserving, _ := w.taints(node)
		return slices.ContainsFunc(reserving, func(t corev1.Taint) bool { return t.Effect != corev1.TaintEffectPreferNoSchedule })
	})
	if len(nodes) == 0 {
		nodes = slices.Clone(w.Nodes)
	}
	// With few replicas, the fault should take one and spare one.
	for _, taken := range []bool{false, true} {
		if i := slices.IndexFunc(nodes, func(node string) bool { return w.faulted(node) == taken }); i >= 0 {
			nodes = slices.Concat(nodes[i:i+1], nodes[:i], nodes[i+1:])
		}
	}
	switch {
	case w.Local:
		return w.ownersFirst(nodes)
	case w.WantsHints():
		return zonesInTurn(nodes, w.conn.Cluster.Zone)
	default:
		return nodes
	}
}

// ownersFirst orders nodes for the policy Local, under which only one with a replica and the load balancer can have the
// VIP. After the holder comes a standby, or under ECMP a next hop for the fault to take if it spares the holder.
func (w *Workload) ownersFirst(nodes []string) []string {
	candidates := slices.DeleteFunc(slices.Clone(nodes), func(node string) bool { return !slices.Contains(w.vip.Nodes, node) })
	needsVictim := w.vip.ECMP && !w.faulted(w.vip.Holder)
	next := slices.DeleteFunc(slices.Clone(candidates), func(node string) bool { return w.faulted(node) != needsVictim })
	return distinct(slices.Concat([]string{w.vip.Holder}, next, candidates, nodes))
}

// distinct keeps the first of each name.
func distinct(names []string) (kept []string) {
	for _, name := range names {
		if !slices.Contains(kept, name) {
			kept = append(kept, name)
		}
	}
	return kept
}

// zonesInTurn puts the first node of every zone before the second of any.
func zonesInTurn(nodes []string, zone func(node string) string) []string {
	seen, turn := map[string]int{}, map[string]int{}
	for _, node := range nodes {
		turn[node] = seen[zone(node)]
		seen[zone(node)]++
	}
	return slices.SortedStableFunc(slices.Values(nodes), func(a, b string) int { return cmp.Compare(turn[a], turn[b]) })
}

// Reset replaces the replicas that the last run moved, so that each run starts like the first.
func (w *Workload) Reset(ctx context.Context) error {
	if len(w.unseated()) == 0 {
		return nil
	}
	err := wait.Until(ctx, restLimit, "rest", func() error {
		for _, node := range w.placement() {
			if _, passing := w.taints(node); len(passing) > 0 {
				return fmt.Errorf("the node %q has the taint %s", node, passing[0].Key)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	if err := w.conn.Replace(ctx, restLimit+w.PreStop, w.unseated()...); err != nil {
		return err
	}
	return wait.Until(ctx, restLimit, "rest", w.whole)
}

// seats returns how many replicas belong on each node. A user's belong where vlab found them.
func (w *Workload) seats() map[string]int {
	if !w.Deployed() {
		return maps.Clone(w.backend.found)
	}
	nodes, seats := w.conn.Cluster.Containers(w.placement()), map[string]int{}
	for i := range w.Replicas {
		seats[nodes[i%len(nodes)]]++
	}
	return seats
}

func (w *Workload) unseated() []*corev1.Pod {
	seats := w.seats()
	return slices.DeleteFunc(w.Pods(), func(pod *corev1.Pod) bool {
		node := pod.Spec.NodeName
		if node == "" || kube.Leaving(pod) || metav1.GetControllerOf(pod) == nil {
			return true
		}
		if seats[node] == 0 {
			return false
		}
		seats[node]--
		return true
	})
}
