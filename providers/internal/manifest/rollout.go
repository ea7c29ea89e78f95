package manifest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"vlab/providers/internal/kube"
	"vlab/providers/internal/lab"
	"vlab/providers/internal/wait"
)

const (
	rolloutLimit = 5 * time.Minute
	// patience is how long a pod may crash, or lack its image or a node, while others start.
	patience = 15 * time.Second
	// steady is how long all must be ready, since a pod without a probe is ready until it crashes.
	steady = 2 * time.Second
)

// awaitRollout returns when all workloads run as they were applied.
func awaitRollout(ctx context.Context, conn *lab.Conn, applied []kube.Live) error {
	r := rollout{conn: conn, troubled: map[types.UID]time.Time{}}
	r.workloads = slices.DeleteFunc(slices.Clone(applied), func(l kube.Live) bool {
		return !kube.Document{Unstructured: l.Unstructured}.Is(slices.Concat(templated(), []string{"Pod"})...)
	})
	if len(r.workloads) == 0 {
		return nil
	}
	lastUnmet := time.Now()
	err := wait.Poll(ctx, rolloutLimit, "its workloads", func() error {
		if err := r.look(ctx); err != nil {
			lastUnmet = time.Now()
			return err
		}
		if time.Since(lastUnmet) < steady {
			return errors.New("they do not stay ready")
		}
		return nil
	})
	if err == nil || ctx.Err() != nil {
		return err
	}
	const shown = 3
	return fmt.Errorf("%w%s", err, conn.Client.Describe(ctx, conn.View, r.unready[:min(len(r.unready), shown)]))
}

type rollout struct {
	conn      *lab.Conn
	workloads []kube.Live
	// troubled says since when a pod or a workload has been so.
	troubled map[types.UID]time.Time
	// unready are the pods of the workload that the last look complained of.
	unready []*corev1.Pod
}

// look returns nil if all workloads are rolled out. One that is hopeless outranks those that are slow.
func (r *rollout) look(ctx context.Context) (unmet error) {
	for _, applied := range r.workloads {
		live, err := r.conn.Client.Get(ctx, applied.Path)
		if kube.Missing(err) && applied.GetKind() == "Job" {
			continue // its time to live after finishing is over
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
		pods, err := r.unreadyPods(ctx, w)
		if err != nil {
			return err
		}
		if reason := r.givenUp(w, pods); reason != "" {
			r.unready = pods
			return wait.Hopeless(fmt.Errorf("%s does not start: %s", w, reason))
		}
		if unmet == nil {
			r.unready, unmet = pods, fmt.Errorf("%s: %s", w, lacks)
		}
	}
	return unmet
}

// unreadyPods returns those of the workload's current revision.
func (r *rollout) unreadyPods(ctx context.Context, w workload) (current []*corev1.Pod, err error) {
	for _, pod := range r.conn.View.Pods.Where(func(pod *corev1.Pod) bool {
		return pod.Namespace == w.Namespace && pod.DeletionTimestamp == nil && !kube.PodReady(pod)
	}) {
		revision, _, _ := unstructured.NestedString(w.Spec.Template, "metadata", "annotations", revisionAnnotation)
		switch owned := slices.ContainsFunc(pod.OwnerReferences, w.is); {
		case pod.UID == w.UID || revision != "" && pod.Annotations[revisionAnnotation] == revision:
			current = append(current, pod)
		case owned && w.Kind == "StatefulSet" && w.observed():
			// A StatefulSet waits for ever for a broken pod, even if the new revision would mend it.
			err = errors.Join(err, kube.Delete(ctx, r.conn.Client.Core.Pods(pod.Namespace), pod.Name))
		}
	}
	return current, err
}

// givenUp says why more waiting will not help, if that is so.
func (r *rollout) givenUp(w workload, pods []*corev1.Pod) string {
	lasts := func(uid types.UID) bool {
		r.troubled[uid] = cmp.Or(r.troubled[uid], time.Now())
		return time.Since(r.troubled[uid]) > patience
	}
	if message := w.condition("Failed"); message != "" {
		return message
	}
	if message := cmp.Or(w.condition("ReplicaFailure"), r.refusal(w)); message != "" && lasts(w.UID) {
		return message
	}
	for _, pod := range pods {
		if reason := trouble(pod); reason == "ErrImageNeverPull" || reason == "InvalidImageName" || reason != "" && lasts(pod.UID) {
			if reason == "ErrImagePull" || reason == "ImagePullBackOff" {
				reason += ". To load an image from this host, name it in images"
			}
			return "a pod has " + reason
		}
	}
	return ""
}

// refusal returns why a controller has no pod, if the API server refuses them.
func (r *rollout) refusal(w workload) string {
	if len(r.conn.View.Pods.Where(func(pod *corev1.Pod) bool { return slices.ContainsFunc(pod.OwnerReferences, w.is) })) == 0 {
		for _, event := range r.conn.View.Events.Where(func(e *corev1.Event) bool { return e.InvolvedObject.UID == w.UID && e.Reason == "FailedCreate" }) {
			return event.Message
		}
	}
	return ""
}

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
		return "no node to run on"
	}
	return ""
}
