package kube

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// NodeReady reports whether a node exists and is Ready.
func NodeReady(node *corev1.Node) bool {
	return node != nil && slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	})
}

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

// Broken reports whether a pod has failed in a way that waiting will not mend.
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

// LogLine is one line of a container's output.
type LogLine struct {
	Time time.Time
	Text string
}

// Logs returns up to the last lines of a pod's output, from before its last restart too. Logs only
// ever explain something else, so a kubelet that does not answer yields a line that says so.
func (c *Client) Logs(ctx context.Context, pod *corev1.Pod, lines int) []LogLine {
	return c.logs(ctx, pod, "", lines)
}

// logs reads one container, by default the one that kubectl would.
func (c *Client) logs(ctx context.Context, pod *corev1.Pod, container string, lines int) []LogLine {
	if len(pod.Spec.Containers) > 0 {
		container = cmp.Or(container, pod.Annotations["kubectl.kubernetes.io/default-container"], pod.Spec.Containers[0].Name)
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	var log []LogLine
	for _, previous := range []bool{true, false} {
		if previous && Restarts(pod) == 0 {
			continue
		}
		options := &corev1.PodLogOptions{Container: container, Timestamps: true, Previous: previous, TailLines: new(int64(lines))}
		text, err := c.Core.Pods(pod.Namespace).GetLogs(pod.Name, options).DoRaw(ctx)
		if err != nil && !previous && len(log) == 0 {
			return []LogLine{{Text: fmt.Sprintf("(no log: %s)", err)}}
		}
		for line := range strings.Lines(string(text)) {
			stamp, text, _ := strings.Cut(strings.TrimRight(line, "\r\n"), " ")
			// Between two restarts, both requests return the same container's lines.
			at, err := time.Parse(time.RFC3339Nano, stamp)
			if err == nil && !slices.Contains(log, LogLine{at, text}) {
				log = append(log, LogLine{at, text})
			}
		}
	}
	return log[max(len(log)-lines, 0):]
}

// Describe shows pods with their events and last log lines, to explain a failure.
func (c *Client) Describe(ctx context.Context, view *View, pods []*corev1.Pod) string {
	const lines = 8
	if len(pods) == 0 {
		return "\nThere are no pods."
	}
	var b strings.Builder
	for _, pod := range pods {
		fmt.Fprintf(&b, "\nPod %s on %s: %s, restarts: %d", pod.Name, cmp.Or(pod.Spec.NodeName, "no node"), PodState(pod), Restarts(pod))
		events := view.Events.Where(func(e *corev1.Event) bool { return e.InvolvedObject.UID == pod.UID })
		for _, event := range events[max(len(events)-lines, 0):] {
			fmt.Fprintf(&b, "\n  event: %s: %s", event.Reason, event.Message)
		}
		if advice := pullAdvice(pod); advice != "" {
			fmt.Fprintf(&b, "\n  %s", advice)
			continue
		}
		for _, line := range c.logs(ctx, pod, stuck(pod).Name, lines) {
			fmt.Fprintf(&b, "\n  log: %s", line.Text)
		}
	}
	return b.String()
}

// LabelledAs returns a match for [Set.Where]: the objects in a namespace with a label.
func LabelledAs[T metav1.Object](namespace, key, value string) func(T) bool {
	return func(object T) bool { return object.GetNamespace() == namespace && object.GetLabels()[key] == value }
}

// NameLabel is the label that names a pod's application.
const NameLabel = "app.kubernetes.io/name"

// Leaving reports whether a pod has been told to stop.
func Leaving(pod *corev1.Pod) bool { return pod.DeletionTimestamp != nil }
