package session

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"vlab/internal/kube"
	"vlab/internal/record"
	"vlab/internal/wait"
)

// hasSidecar returns nil if a pod has a container of that name, or if there is no name.
func hasSidecar(pod *corev1.Pod, called, name string) error {
	if name == "" || kube.HasContainer(pod, name) {
		return nil
	}
	return fmt.Errorf("%s has no container %s. Check the labels that ask for it, on the pod and on the namespace %s, and that the injector came first",
		called, name, pod.Namespace)
}

// checkInjection refuses pods that would measure something other than the lab's mesh.
func (s *session) checkInjection() error {
	for _, pod := range s.workload.Pods() {
		if err := hasSidecar(pod, "the replica "+pod.Name, s.e.Sidecar); err != nil && !kube.Leaving(pod) {
			return err
		}
	}
	for _, pod := range s.conn.View.Pods.All() {
		if err := kube.CheckPulls(pod, s.e.Injected); err != nil {
			return err
		}
	}
	return nil
}

// withPods adds to the nodes what no DaemonSet or Service accounts for: the clients' pods, and the Deployments whose
// containers faults have hit, such as a mesh's control plane.
type withPods struct{ *nodes }

func (w withPods) ClearBackOff(ctx context.Context, run *record.Run) error {
	if err := w.nodes.ClearBackOff(ctx, run); err != nil {
		return err
	}
	// One of them may be the injector.
	if err := wait.Until(ctx, restLimit, "rest", w.s.hitAreBack); err != nil {
		return err
	}
	if err := w.s.renewClients(ctx); err != nil {
		return err
	}
	return w.s.checkInjection()
}

func (w withPods) Recovering(ctx context.Context) func() error {
	recovered := w.nodes.Recovering(ctx)
	return func() error { return cmp.Or(recovered(), w.s.hitAreBack()) }
}

// noteHit remembers a pod whose container a fault hits, and its Deployment. The replicas' is the workload's concern.
func (s *session) noteHit(pod *corev1.Pod) {
	s.hit.Store(pod.UID, true)
	for _, d := range s.conn.View.Deployments.All() {
		if selects(d, pod) && !s.workload.IsReplica(pod) {
			s.hit.Store(d.UID, true)
		}
	}
}

func (s *session) hitAreBack() error {
	for _, d := range s.conn.View.Deployments.All() {
		if _, hit := s.hit.Load(d.UID); !hit {
			continue
		}
		ready := s.conn.View.Pods.Where(func(pod *corev1.Pod) bool { return selects(d, pod) && kube.PodReady(pod) })
		if wanted := int(kube.ValueOf(d.Spec.Replicas)); len(ready) < wanted {
			return fmt.Errorf("%d of the %d pods of the Deployment %s/%s are ready", len(ready), wanted, d.Namespace, d.Name)
		}
	}
	return nil
}

func selects(d *appsv1.Deployment, pod *corev1.Pod) bool {
	selector, err := metav1.LabelSelectorAsSelector(d.Spec.Selector)
	return err == nil && pod.Namespace == d.Namespace && selector.Matches(labels.Set(pod.Labels))
}

// answeringReplicas returns the addresses of those whose answers the clients get, where the nodes' NAT does not tell.
// An answer names only a node, so it is nil if one of those has several.
func answeringReplicas(nodes []string, replicas []*corev1.Pod) map[string]bool {
	inUse := map[string]bool{}
	for _, node := range nodes {
		there := slices.DeleteFunc(slices.Clone(replicas), func(pod *corev1.Pod) bool { return pod.Spec.NodeName != node })
		if len(there) > 1 {
			return nil
		}
		for _, pod := range there {
			inUse[pod.Status.PodIP] = true
		}
	}
	return inUse
}
