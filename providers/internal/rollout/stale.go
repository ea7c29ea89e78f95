package rollout

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"vlab/internal/kube"
)

// staleAnnotation marks a pod that must be replaced. It is set before the write that makes the pod
// stale, and goes only with the pod, so a vlab that is killed leaves the work to the next.
const (
	staleAnnotation = "vlab/stale"
	stale           = "true"
	// cached is for a pod with an immutable ConfigMap or Secret. Its kubelet never reads that again
	// while any pod names it, and would give the old content to the pod's successor.
	cached = "cached"
)

// guard is a [kube.Guard].
func (r *Rollout) guard(ctx context.Context, objects []kube.Live, write func() error) error {
	if err := r.withMarks(ctx, objects, write); err != nil {
		return err
	}
	// A workload that is given back rolls too, and is not among those applied.
	for _, object := range objects {
		if object.Is(kube.Controllers()...) && object.GetUID() != "" {
			if _, err := r.conn.Client.Get(ctx, object.Path); !kube.Missing(err) {
				r.follow(object.Path)
			}
		}
	}
	return nil
}

// withMarks performs a write, and marks the pods that it makes stale.
func (r *Rollout) withMarks(ctx context.Context, objects []kube.Live, write func() error) error {
	if !slices.ContainsFunc(objects, func(l kube.Live) bool { return l.Is(configMap, secret) || isFixed(l) }) {
		return write()
	}
	if err := r.markUsers(ctx, objects); err != nil {
		return err
	}
	if err := write(); err != nil {
		return err
	}
	if err := r.markUsers(ctx, objects); err != nil { // those that started in between
		return err
	}
	return r.clearCaches(ctx)
}

// isFixed reports whether an object's pods stay as they are when it changes.
func isFixed(l kube.Live) bool { return l.Is("Pod", "ReplicaSet", "ReplicationController") }

func (r *Rollout) markUsers(ctx context.Context, objects []kube.Live) error {
	pods, err := r.conn.Client.Pods(ctx)
	if err != nil {
		return err
	}
	for _, pod := range pods {
		if mark := markFor(pod, objects); mark != "" && pod.Annotations[staleAnnotation] != cached {
			if err := r.conn.Client.AnnotatePod(ctx, pod, staleAnnotation, mark); err != nil {
				return err
			}
		}
	}
	return nil
}

// markFor returns the mark that a change to the objects earns a pod, if any.
func markFor(pod *corev1.Pod, objects []kube.Live) (mark string) {
	for _, object := range objects {
		immutable, _, _ := unstructured.NestedBool(object.Object, "immutable")
		switch {
		case uses(pod, object) && immutable:
			return cached
		case uses(pod, object), isFixed(object) && (pod.UID == object.GetUID() || metav1.IsControlledBy(pod, object)):
			mark = stale
		}
	}
	return mark
}

// clearCaches restarts the kubelets that have an old copy of an immutable object. Containers run on.
func (r *Rollout) clearCaches(ctx context.Context) error {
	pods, err := r.conn.Client.Pods(ctx)
	if err != nil {
		return err
	}
	var restarted []string
	for _, pod := range pods {
		if pod.Annotations[staleAnnotation] != cached {
			continue
		}
		if node := pod.Spec.NodeName; node != "" && !kube.Finished(pod) && !slices.Contains(restarted, node) {
			if _, err := r.host.Docker.Exec(ctx, node, nil, "systemctl", "restart", "kubelet"); err != nil {
				return fmt.Errorf("cannot restart the kubelet on %q: %w", r.conn.Cluster.Node(node), err)
			}
			restarted = append(restarted, node)
		}
		if err := r.conn.Client.AnnotatePod(ctx, pod, staleAnnotation, stale); err != nil {
			return err
		}
	}
	return nil
}

// predates reports whether a pod has run since before a ConfigMap or a Secret that it names was last
// applied. Version 0.1.0 left such pods unmarked.
func predates(pod *corev1.Pod, object kube.Live) bool {
	return !kube.Finished(pod) && uses(pod, object) && pod.CreationTimestamp.Time.Before(object.AppliedAt())
}

// FindOutdated says which pods lag behind objects that are as they were applied, if any do.
func FindOutdated(ctx context.Context, client *kube.Client, objects []kube.Live) (string, error) {
	pods, err := client.Pods(ctx)
	if err != nil {
		return "", err
	}
	for _, pod := range pods {
		marked := pod.Annotations[staleAnnotation] != "" && !kube.Finished(pod)
		if pod.DeletionTimestamp == nil && (marked || slices.ContainsFunc(objects, func(l kube.Live) bool { return predates(pod, l) })) {
			return fmt.Sprintf("the pod %s/%s runs an earlier configuration", pod.Namespace, pod.Name), nil
		}
	}
	for _, object := range objects {
		if !object.Is("Deployment", "StatefulSet", "DaemonSet") {
			continue
		}
		w, err := readWorkload(object)
		if err != nil {
			return "", err
		}
		if slices.ContainsFunc(pods, func(pod *corev1.Pod) bool {
			return w.has(pod) && !w.stamped(pod) && !kube.Finished(pod) && pod.DeletionTimestamp == nil
		}) {
			return fmt.Sprintf("its %s has pods of an earlier template", w), nil
		}
	}
	return "", nil
}
