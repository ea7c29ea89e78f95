package kube

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
)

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
