package session

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"vlab/internal/agent"
	"vlab/internal/kube"
	"vlab/internal/record"
	"vlab/internal/wait"
)

// isDaemon reports whether a pod is a DaemonSet's, and is meant to run.
func isDaemon(pod *corev1.Pod) bool {
	owner := metav1.GetControllerOf(pod)
	return owner != nil && owner.Kind == "DaemonSet" && !kube.Leaving(pod)
}

func (s *session) ofBalancer(pod *corev1.Pod) bool {
	return slices.ContainsFunc(s.balancerPods(), func(other *corev1.Pod) bool { return other.UID == pod.UID })
}

func (n *nodes) describeDaemon(pod *corev1.Pod) string {
	node := n.Cluster.Node(pod.Spec.NodeName)
	if !isDaemon(pod) { // a load balancer's need not be
		return fmt.Sprintf("the pod %s on %q", pod.Name, node)
	}
	return fmt.Sprintf("the pod of the DaemonSet %s on %q", metav1.GetControllerOf(pod).Name, node)
}

// healAwaits reports whether a heal lasts until a pod really runs.
func (s *session) healAwaits(pod *corev1.Pod) bool {
	if s.ofBalancer(pod) {
		return !s.e.VIP.ChecksThroughBackOff && !kube.Leaving(pod)
	}
	return isDaemon(pod)
}

// awaitDaemons notes the daemons among some pods that are down. If a fault may be the cause, they must come back by
// themselves: a new pod would mend what nobody mends in the user's cluster.
func (n *nodes) awaitDaemons(ctx context.Context, run *record.Run, pods []*corev1.Pod) error {
	down := func(pod *corev1.Pod) bool { return pod != nil && isDaemon(pod) && !kube.PodReady(pod) }
	for _, pod := range pods {
		if !down(pod) {
			continue
		}
		run.Findings = append(run.Findings, record.Finding{Kind: record.Unsettled, Text: "before the run, " + n.describeDaemon(pod) + " was down"})
		if !n.disturbed {
			continue
		}
		err := wait.Until(ctx, restLimit, "rest", func() error {
			if down(n.View.Pods.Current(pod)) {
				return fmt.Errorf("%s has been down since the last run", n.describeDaemon(pod))
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// daemonsCurrent returns a check that is nil if each daemon's container that the API server takes to be running has a
// process on its node. A kubelet that was cut off renews its heartbeat up to 10 s before it reports what has ended
// meanwhile, and until then a daemon in its back-off is ready.
func (n *nodes) daemonsCurrent(ctx context.Context) func() error {
	alive := map[string]bool{} // by container ID, of which each takes one look at most
	return func() error {
		for _, pod := range n.View.Pods.Where(n.s.healAwaits) {
			for _, id := range kube.ContainerIDs(pod, "") {
				if _, seen := alive[id]; !seen {
					reply, err := n.s.agents.Call(ctx, n.Cluster.Node(pod.Spec.NodeName), agent.Call{Survey: true})
					if err != nil {
						return err
					}
					alive[id] = false
					for _, process := range reply.Survey.Processes {
						alive[process.Container] = true
					}
				}
				if !alive[id] {
					return fmt.Errorf("%s has ended, and its kubelet has not reported that", n.describeDaemon(pod))
				}
			}
		}
		return nil
	}
}
