package observe

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"vlab/internal/agent"
	"vlab/internal/kube"
	"vlab/internal/lab"
	"vlab/internal/wait"
)

// clearBackOff makes the kubelets forget which containers have ended. They wait ever longer to start
// those again, which would make each run differ from the last. kube-vip's pods are the mover's.
func (s *Session) clearBackOff(ctx context.Context) error {
	kubelets := map[string]bool{}
	for _, pod := range s.conn.View.Pods.Where(func(pod *corev1.Pod) bool { return kube.Restarts(pod) > s.forgiven[pod.UID] }) {
		s.forgiven[pod.UID] = kube.Restarts(pod)
		switch owner := metav1.GetControllerOf(pod); {
		case owner == nil || pod.Labels[lab.NameLabel] == lab.VIPName:
		case owner.Kind == "Node": // a static pod cannot be replaced from outside
			kubelets[s.Cluster.Node(pod.Spec.NodeName)] = true
		case owner.Name == "kube-proxy" || s.isReplica(pod):
			if err := s.replace(ctx, pod); err != nil {
				return err
			}
		}
	}
	for node := range kubelets {
		if err := s.restartKubelet(ctx, node); err != nil {
			return err
		}
	}
	return nil
}

// replace deletes pods, and waits until they are gone.
func (s *Session) replace(ctx context.Context, pods ...*corev1.Pod) error {
	for _, pod := range pods {
		if err := kube.Delete(ctx, s.conn.Client.Core.Pods(pod.Namespace), pod.Name); err != nil {
			return err
		}
	}
	return wait.Until(ctx, restLimit+s.Workload.PreStop, "rest", func() error {
		for _, pod := range pods {
			if s.conn.View.Pods.Current(pod) != nil {
				return errors.New("the pod " + pod.Name + " has not stopped")
			}
		}
		return nil
	})
}

func (s *Session) restartKubelet(ctx context.Context, node string) error {
	if err := s.nodes[node].run(ctx, agent.Action{Command: []string{"systemctl", "restart", "kubelet"}}); err != nil {
		return err
	}
	before := s.conn.Heartbeat(node)
	return wait.Until(ctx, restLimit, "rest", func() error {
		if s.conn.Heartbeat(node) == before {
			return errors.New("a kubelet has not come back")
		}
		return nil
	})
}
