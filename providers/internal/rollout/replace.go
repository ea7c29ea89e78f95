package rollout

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"vlab/internal/kube"
	"vlab/internal/wait"
)

// replaceStale replaces the marked pods, and returns nil when none is left for this step. They go all
// at once, as they would start in a new cluster: old and new ones need not get along.
func (r *Rollout) replaceStale(ctx context.Context, pods []*corev1.Pod) (unmet error) {
	for _, pod := range pods {
		if pod.Annotations[staleAnnotation] != "" {
			awaited, err := r.replace(ctx, pod)
			if err != nil {
				return err
			}
			if awaited {
				unmet = cmp.Or(unmet, fmt.Errorf("the old pod %s/%s has not stopped", pod.Namespace, pod.Name))
			}
		}
	}
	return unmet
}

func (r *Rollout) replace(ctx context.Context, pod *corev1.Pod) (awaited bool, err error) {
	if pod.DeletionTimestamp != nil {
		return !kube.Finished(pod), nil
	}
	root, found, err := r.rootOf(ctx, pod)
	if err != nil {
		return false, err
	}
	once := found && root.Is("Pod", "Job") && kube.Applied(root)
	switch {
	case kube.Finished(pod) && !once:
		return false, nil
	case !found:
		if owner := metav1.GetControllerOf(pod); owner != nil {
			r.operators[owner.UID] = true
		}
		return true, r.conn.Client.DeletePod(ctx, pod)
	case r.upcoming(root.Owner()):
		return false, nil // its template may be about to change with the configuration
	case root.Is("Pod") && !once:
		return false, wait.Hopeless(fmt.Errorf("the pod %s/%s runs an earlier configuration, and nothing would start it again. "+
			"Delete it, or put it in a manifest", pod.Namespace, pod.Name))
	}
	w, err := readWorkload(root)
	if err != nil {
		return false, wait.Hopeless(err)
	}
	switch missing, err := r.missingConfig(ctx, w); {
	case err != nil:
		return false, err
	case missing != "" && len(r.later()) > 0:
		return false, nil // it may be moving to another block
	case missing != "" && !r.removal && pod.Status.Phase != corev1.PodPending:
		return false, wait.Hopeless(fmt.Errorf("%s needs the %s, which is gone. Put it back, or take it out of the pods", w, missing))
	}
	if once || !root.Is("Job") { // a CronJob's may take any time, and has a successor
		r.follow(root.Path)
	}
	if once {
		if _, err := r.conn.Client.Remake(ctx, root); err != nil {
			return false, wait.Hopeless(fmt.Errorf("cannot start %s again: %w", w, err))
		}
		return true, nil
	}
	return true, r.conn.Client.DeletePod(ctx, pod)
}

// rootOf returns the outermost of Kubernetes' own workloads that a pod is part of, or a pod without a
// controller itself. It finds none if the controller is gone, or is an operator.
func (r *Rollout) rootOf(ctx context.Context, pod *corev1.Pod) (root kube.Live, found bool, err error) {
	owner := metav1.GetControllerOf(pod)
	if owner == nil {
		owner = &metav1.OwnerReference{APIVersion: "v1", Kind: "Pod", Name: pod.Name, UID: pod.UID}
	}
	for ; owner != nil; owner = metav1.GetControllerOf(root) {
		api, known := map[string]string{"v1": "/api", "apps/v1": "/apis", "batch/v1": "/apis"}[owner.APIVersion]
		if !known || owner.Kind == "CronJob" || owner.Kind == "Node" {
			break
		}
		root, err = r.conn.Client.Get(ctx, path.Join(api, owner.APIVersion, "namespaces", pod.Namespace, strings.ToLower(owner.Kind)+"s", owner.Name))
		if found = err == nil && root.GetUID() == owner.UID; !found {
			break
		}
	}
	if kube.Missing(err) {
		err = nil
	}
	return root, found, err
}
