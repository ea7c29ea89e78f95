package kube

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"vlab/internal/wait"
)

// Cordon keeps new pods off a node.
func (c *Client) Cordon(ctx context.Context, node string) error {
	return c.patchNode(ctx, node, `{"spec":{"unschedulable":true}}`)
}

// Uncordon lets a node have new pods again.
func (c *Client) Uncordon(ctx context.Context, node string) error {
	return c.patchNode(ctx, node, `{"spec":{"unschedulable":false}}`)
}

// Drain cordons a node, evicts its pods and returns once they are gone. An eviction that a
// disruption budget forbids is tried again until the limit; the error is then a [wait.Timeout].
// It takes the pods that kubectl would with --ignore-daemonsets, --delete-emptydir-data and --force, but for vlab's clients.
func (c *Client) Drain(ctx context.Context, node string, limit time.Duration) error {
	if err := c.Cordon(ctx, node); err != nil {
		return err
	}
	doomed, err := c.evictable(ctx, node)
	if err != nil {
		return err
	}
	return wait.Poll(ctx, limit, "the pods to leave "+node, func() error {
		pods, unmet := c.evictable(ctx, node)
		for _, pod := range pods {
			// A replacement that is bound to this node would otherwise be chased for ever.
			if slices.ContainsFunc(doomed, func(p corev1.Pod) bool { return p.UID == pod.UID }) {
				unmet = errors.Join(unmet, fmt.Errorf("%s/%s %w", pod.Namespace, pod.Name, c.evict(ctx, &pod)))
			}
		}
		return unmet
	})
}

// evictable asks the API server, for a view can be many seconds behind after that has restarted.
func (c *Client) evictable(ctx context.Context, node string) ([]corev1.Pod, error) {
	list, err := c.Core.Pods(metav1.NamespaceAll).List(ctx, metav1.ListOptions{FieldSelector: "spec.nodeName=" + node})
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(list.Items, func(pod corev1.Pod) bool {
		_, static := pod.Annotations[corev1.MirrorPodAnnotationKey]
		owner := metav1.GetControllerOf(&pod)
		return static || pod.Labels[ClientLabel] != "" || owner != nil && owner.Kind == "DaemonSet"
	}), nil
}

// evict asks a pod to leave, if nobody has yet, and says why it is still there.
func (c *Client) evict(ctx context.Context, pod *corev1.Pod) error {
	if Leaving(pod) {
		return errors.New("is terminating")
	}
	err := c.Core.Pods(pod.Namespace).EvictV1(ctx, &policyv1.Eviction{
		ObjectMeta:    metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name},
		DeleteOptions: metav1.NewPreconditionDeleteOptions(string(pod.UID)),
	})
	if cause, ok := apierrors.StatusCause(err, policyv1.DisruptionBudgetCause); ok {
		return errors.New("may not be evicted: " + cause.Message)
	}
	if err != nil {
		return fmt.Errorf("cannot be evicted: %w", err)
	}
	return errors.New("is terminating")
}
