package kube

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// PodReady reports whether a pod is Ready and not being deleted.
func PodReady(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

// statuses returns those of all containers of a pod, in the order in which they start.
func statuses(pod *corev1.Pod) []corev1.ContainerStatus {
	return slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
}

// lasting returns the statuses of the containers that are meant to keep running. A sidecar may be an init container.
func lasting(pod *corev1.Pod) []corev1.ContainerStatus {
	return slices.DeleteFunc(statuses(pod), func(status corev1.ContainerStatus) bool {
		return slices.ContainsFunc(pod.Spec.InitContainers, func(c corev1.Container) bool {
			return c.Name == status.Name && ValueOf(c.RestartPolicy) != corev1.ContainerRestartPolicyAlways
		})
	})
}

// Restarts counts the restarts of a pod's containers and sidecars.
func Restarts(pod *corev1.Pod) (n int) {
	for _, status := range lasting(pod) {
		n += int(status.RestartCount)
	}
	return n
}

// ContainerIDs returns the runtime's ID for a pod's container of that name if it runs, or without a name for each that does.
// A sidecar may be an init container.
func ContainerIDs(pod *corev1.Pod, name string) (ids []string) {
	for _, status := range statuses(pod) {
		if _, id, ok := strings.Cut(status.ContainerID, "://"); ok && status.State.Running != nil && cmp.Or(name, status.Name) == status.Name {
			ids = append(ids, id)
		}
	}
	return ids
}

// HasContainer reports whether a pod has a container of that name, running or not.
func HasContainer(pod *corev1.Pod, name string) bool {
	return slices.ContainsFunc(slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers), func(c corev1.Container) bool { return c.Name == name })
}

// Finished reports whether a pod has ended for good.
func Finished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

// PodState describes a pod in one word, as kubectl's STATUS column does.
func PodState(pod *corev1.Pod) string {
	if pod.DeletionTimestamp != nil {
		return "Terminating"
	}
	switch state := stuck(pod).State; {
	case state.Waiting != nil:
		return state.Waiting.Reason
	case state.Terminated != nil:
		return state.Terminated.Reason
	}
	return string(pod.Status.Phase)
}

// stuck returns the status of a pod's first container that neither runs nor has initialised it, or the zero status.
func stuck(pod *corev1.Pod) corev1.ContainerStatus {
	for i, status := range statuses(pod) {
		done := i < len(pod.Status.InitContainerStatuses) && status.State.Terminated != nil && status.State.Terminated.ExitCode == 0
		if status.State.Running == nil && !done {
			return status
		}
	}
	return corev1.ContainerStatus{}
}

// Broken reports whether a pod has failed in a way that waiting will not fix.
func Broken(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && (Restarts(pod) >= 2 || slices.Contains([]string{
		"CrashLoopBackOff", "ErrImageNeverPull", "ImagePullBackOff", "InvalidImageName", "CreateContainerConfigError", "RunContainerError",
	}, PodState(pod)))
}

// BackingOff reports whether a container of a pod has ended, and the kubelet is yet to start it again.
func BackingOff(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && pod.Status.Phase == corev1.PodRunning &&
		slices.ContainsFunc(lasting(pod), func(c corev1.ContainerStatus) bool { return c.RestartCount > 0 && c.State.Running == nil })
}

// LabelledAs returns a match for [Set.Where]: the objects in a namespace with a label.
func LabelledAs[T metav1.Object](namespace, key, value string) func(T) bool {
	return func(object T) bool { return object.GetNamespace() == namespace && object.GetLabels()[key] == value }
}

// NameLabel is the label that names a pod's application.
const NameLabel = "app.kubernetes.io/name"

// Leaving reports whether a pod has been told to stop.
func Leaving(pod *corev1.Pod) bool { return pod.DeletionTimestamp != nil }
