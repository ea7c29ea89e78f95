package metallb

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"vlab/internal/cluster"
	"vlab/internal/kube"
	"vlab/internal/wait"
)

// rejoinLabel is on a node for a moment, and means nothing.
const rejoinLabel = "vlab/metallb-rejoin"

// Select gives the [NodeLabel] to some nodes, in their order, and then takes it from the others.
func Select(ctx context.Context, conn *cluster.Conn, nodes []string) error {
	for _, node := range slices.Concat(nodes, cluster.Without(conn.Cluster.Nodes(), nodes...)) {
		if err := conn.Client.SetLabel(ctx, conn.Cluster.Container(node), NodeLabel, slices.Contains(nodes, node)); err != nil {
			return err
		}
	}
	return nil
}

// liveSpeakers are those of an install, reached through the API server.
type liveSpeakers struct {
	Install
	conn *cluster.Conn
}

func (s liveSpeakers) allow(ctx context.Context, nodes []string) error {
	return Select(ctx, s.conn, nodes)
}

// reunite relies on a speaker doing so whenever its node's labels change.
func (s liveSpeakers) reunite(ctx context.Context) error {
	for _, present := range []bool{true, false} {
		for _, node := range s.Speakers {
			if err := s.conn.Client.SetLabel(ctx, s.conn.Cluster.Container(node), rejoinLabel, present); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s liveSpeakers) replace(ctx context.Context, node string) error {
	return s.replaceWhere(ctx, func(pod *corev1.Pod) bool { return pod.Spec.NodeName == s.conn.Cluster.Container(node) })
}

func (s liveSpeakers) clearBackOff(ctx context.Context) error {
	return s.replaceWhere(ctx, func(pod *corev1.Pod) bool { return kube.Restarts(pod) > 0 })
}

func (s liveSpeakers) replaceWhere(ctx context.Context, match func(*corev1.Pod) bool) error {
	pods := slices.DeleteFunc(s.Pods(s.conn), func(pod *corev1.Pod) bool { return !match(pod) })
	if len(pods) == 0 {
		return nil
	}
	if err := s.conn.Replace(ctx, restLimit, pods...); err != nil {
		return err
	}
	return wait.Until(ctx, restLimit, "rest", s.conn.Healthy)
}

// Restart implements [balancer.Balancer]. A speaker keeps nothing outside its process.
func (in Install) Restart(ctx context.Context, conn *cluster.Conn) error {
	return liveSpeakers{in, conn}.replaceWhere(ctx, func(*corev1.Pod) bool { return true })
}
