package kube

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Pods lists all pods. Unlike a [View], it never lags behind a write.
func (c *Client) Pods(ctx context.Context) (pods []*corev1.Pod, err error) {
	list, err := c.Core.Pods(metav1.NamespaceAll).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, fmt.Errorf("cannot list the pods: %w", err)
	}
	for i := range list.Items {
		pods = append(pods, &list.Items[i])
	}
	return pods, nil
}

// AnnotatePod sets an annotation. A pod that is gone is no error.
func (c *Client) AnnotatePod(ctx context.Context, pod *corev1.Pod, key, value string) error {
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, key, value)
	_, err := c.Core.Pods(pod.Namespace).Patch(ctx, pod.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: caretaker})
	if err != nil && !Missing(err) {
		return fmt.Errorf("cannot annotate the pod %s/%s: %w", pod.Namespace, pod.Name, err)
	}
	return nil
}

// DeletePod deletes a pod, and never its successor of the same name.
func (c *Client) DeletePod(ctx context.Context, pod *corev1.Pod) error {
	err := c.Core.Pods(pod.Namespace).Delete(ctx, pod.Name, *metav1.NewPreconditionDeleteOptions(string(pod.UID)))
	if err != nil && !Missing(err) && !apierrors.IsConflict(err) {
		return fmt.Errorf("cannot delete the pod %s/%s: %w", pod.Namespace, pod.Name, err)
	}
	return nil
}
