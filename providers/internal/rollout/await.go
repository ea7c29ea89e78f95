package rollout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"vlab/internal/kube"
	"vlab/internal/wait"
)

const (
	rolloutLimit = 5 * time.Minute
	// patience is how long a pod may crash, or lack its image or a node, while others start.
	patience = 15 * time.Second
	// steady is how long all must be ready, since a pod without a probe is ready until it crashes.
	steady = 2 * time.Second
)

// Await returns when all workloads run as they were applied, and so do the pods that use the objects.
func (r *Rollout) Await(ctx context.Context, applied []kube.Live) error {
	for _, object := range applied {
		if object.Is("Pod") || object.Is(kube.Controllers()...) {
			r.follow(object.Path)
		}
		if err := r.retry(ctx, object); err != nil {
			return err
		}
	}
	if err := r.AwaitUsers(ctx, applied); err != nil {
		return err
	}
	for _, object := range applied {
		if !object.Is("Job") {
			continue
		}
		if _, err := r.conn.Client.Get(ctx, object.Path); kube.Missing(err) {
			return fmt.Errorf("something in the cluster has deleted %s, so nothing tells that it succeeded", object)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// retry starts a Job or a Pod again that had failed before this step, since its cause may be gone.
func (r *Rollout) retry(ctx context.Context, object kube.Live) error {
	if !object.Is("Job", "Pod") || object.Owner() != ownerOf(r.task.Resource) {
		return nil
	}
	w, err := readWorkload(object)
	if err != nil || w.condition("Failed") == "" {
		return err
	}
	if _, err := r.conn.Client.Remake(ctx, object); err != nil {
		return fmt.Errorf("cannot start %s again: %w", w, err)
	}
	return nil
}

// AwaitUsers returns when no pod runs an earlier configuration, and the workloads of others that use
// the objects are ready. That includes those whose pods an earlier step replaced, only to see them crash.
func (r *Rollout) AwaitUsers(ctx context.Context, applied []kube.Live) error {
	pods, err := r.conn.Client.Pods(ctx)
	if err != nil {
		return err
	}
	for _, pod := range pods {
		if !slices.ContainsFunc(applied, func(l kube.Live) bool { return uses(pod, l) }) {
			continue
		}
		if slices.ContainsFunc(applied, func(l kube.Live) bool { return predates(pod, l) }) {
			if err := r.conn.Client.AnnotatePod(ctx, pod, staleAnnotation, stale); err != nil {
				return err
			}
		}
		root, found, err := r.rootOf(ctx, pod)
		if err != nil {
			return err
		}
		if found && root.Owner() != ownerOf(r.task.Resource) && !r.upcoming(root.Owner()) && (kube.Applied(root) || !root.Is("Pod", "Job")) {
			r.follow(root.Path)
		}
	}
	return r.settle(ctx)
}

// AwaitRemoval is [Rollout.Await] for a block that goes. Pods that cannot start without it are stopped.
func (r *Rollout) AwaitRemoval(ctx context.Context) error {
	r.removal = true
	return r.settle(ctx)
}

func (r *Rollout) follow(path string) {
	if !slices.Contains(r.workloads, path) {
		r.workloads = append(r.workloads, path)
	}
}

func (r *Rollout) settle(ctx context.Context) error {
	lastUnmet := time.Now()
	err := wait.Poll(ctx, rolloutLimit, "its workloads", func() error {
		if err := r.look(ctx); err != nil {
			lastUnmet = time.Now()
			return err
		}
		if len(r.workloads)+len(r.operators) > 0 && time.Since(lastUnmet) < steady {
			return errors.New("they do not stay ready")
		}
		return nil
	})
	if err == nil {
		return r.restoreHolds(ctx)
	}
	if ctx.Err() != nil || len(r.unready) == 0 {
		return err
	}
	if noCNI := r.conn.HasCNI(); noCNI != nil && r.conn.CNIMayCome() {
		err = fmt.Errorf("%w, and %w", err, noCNI)
	}
	const shown = 3
	return fmt.Errorf("%w%s", err, r.conn.Client.Describe(ctx, r.conn.View, r.unready[:min(len(r.unready), shown)]))
}

// look returns nil if all workloads are rolled out. One that is hopeless outranks those that are slow.
func (r *Rollout) look(ctx context.Context) (unmet error) {
	r.unready = nil
	pods, err := r.conn.Client.Pods(ctx)
	if err != nil {
		return err
	}
	if err := r.replaceStale(ctx, pods); err != nil {
		return err
	}
	for _, path := range slices.Clone(r.workloads) {
		live, err := r.conn.Client.Get(ctx, path)
		if kube.Missing(err) { // it has left the YAML, or was deleted
			r.workloads = slices.DeleteFunc(r.workloads, func(p string) bool { return p == path })
			continue
		} else if err != nil {
			return err
		}
		w, err := readWorkload(live)
		if err != nil {
			return wait.Hopeless(err)
		}
		lacks := w.lacks()
		if lacks == "" {
			continue
		}
		if err := r.push(ctx, live, w, pods); err != nil {
			return err
		}
		unready := slices.DeleteFunc(slices.Clone(pods), func(pod *corev1.Pod) bool {
			return !w.has(pod) || !w.stamped(pod) || pod.DeletionTimestamp != nil || kube.PodReady(pod)
		})
		if left, err := r.leave(ctx, w, unready); err != nil {
			return err
		} else if left {
			continue
		}
		if reason := r.givenUp(w, unready); reason != "" {
			r.unready = unready
			return wait.Hopeless(fmt.Errorf("%s does not start: %s", w, reason))
		}
		if unmet == nil {
			r.unready, unmet = unready, fmt.Errorf("%s: %s", w, lacks)
		}
	}
	for _, pod := range pods {
		if owner := metav1.GetControllerOf(pod); unmet == nil && owner != nil && r.operators[owner.UID] && !kube.PodReady(pod) && !kube.Finished(pod) {
			r.unready, unmet = []*corev1.Pod{pod}, fmt.Errorf("%s %s: a pod is not ready", owner.Kind, owner.Name)
		}
	}
	return unmet
}

// leave reports whether to wait no longer for pods that lack a ConfigMap or a Secret. Another block may
// bring it, but only once this step gives up the cluster. The mark has a later step wait for them.
func (r *Rollout) leave(ctx context.Context, w workload, unready []*corev1.Pod) (bool, error) {
	if len(unready) == 0 || !r.removal && !slices.ContainsFunc(r.later(), r.independent) {
		return false, nil
	}
	missing, err := r.missingConfig(ctx, w)
	if missing == "" || r.removal {
		return missing != "", err
	}
	// Until then, a Job or an operator may make it.
	if !r.lasts(w.UID + "/config") {
		return false, nil
	}
	for _, pod := range unready {
		err = errors.Join(err, r.conn.Client.AnnotatePod(ctx, pod, staleAnnotation, stale))
	}
	return true, err
}

// lasts reports whether a trouble has outlasted the patience since it was first asked about.
func (r *Rollout) lasts(uid types.UID) bool {
	r.troubled[uid] = cmp.Or(r.troubled[uid], time.Now())
	return time.Since(r.troubled[uid]) > patience
}

// givenUp says why more waiting will not help, if that is so.
func (r *Rollout) givenUp(w workload, pods []*corev1.Pod) string {
	if message := w.condition("Failed"); message != "" {
		return message
	}
	if message := cmp.Or(w.condition("ReplicaFailure"), r.refusal(w)); message != "" && r.lasts(w.UID) {
		return message
	}
	for _, pod := range pods {
		reason := trouble(pod)
		if noCNI := r.conn.HasCNI(); reason == noNode && noCNI != nil {
			if r.conn.CNIMayCome() { // its image may take minutes
				continue
			}
			reason += ", for " + noCNI.Error()
		}
		if reason == "ErrImageNeverPull" || reason == "InvalidImageName" || reason != "" && r.lasts(pod.UID) {
			if reason == "ErrImagePull" || reason == "ImagePullBackOff" {
				reason += ". To load an image from this host, name it in images"
			}
			return "a pod has " + reason
		}
	}
	return ""
}

// refusal returns why a controller has no pod, if the API server refuses them.
func (r *Rollout) refusal(w workload) string {
	if len(r.conn.View.Pods.Where(w.has)) == 0 {
		for _, event := range r.conn.View.Events.Where(func(e *corev1.Event) bool { return e.InvolvedObject.UID == w.UID && e.Reason == "FailedCreate" }) {
			return event.Message
		}
	}
	return ""
}

const noNode = "no node to run on"

// trouble names what keeps a pod from running, unless that is only time.
func trouble(pod *corev1.Pod) string {
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		switch waiting, ended := status.State.Waiting, status.State.Terminated; {
		case waiting != nil && waiting.Reason != "ContainerCreating" && waiting.Reason != "PodInitializing":
			return waiting.Reason
		case ended != nil && !status.Ready && status.RestartCount > 0:
			return "a container that keeps ending"
		}
	}
	if slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Reason == corev1.PodReasonUnschedulable }) {
		return noNode
	}
	return ""
}
