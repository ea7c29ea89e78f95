package kube

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ClientLabel is on the pod of each of vlab's clients, with the client's name.
const ClientLabel = "vlab/client"

// IsClient reports whether a pod is one of vlab's clients.
func IsClient(pod *corev1.Pod) bool { return pod.Labels[ClientLabel] != "" }

// RemoveClients deletes the pods of vlab's clients, in whichever namespace. It does not wait for them to stop.
func (c *Client) RemoveClients(ctx context.Context) error {
	pods, err := c.Core.Pods(metav1.NamespaceAll).List(ctx, metav1.ListOptions{LabelSelector: ClientLabel})
	if err != nil {
		return fmt.Errorf("cannot list the clients' pods: %w", err)
	}
	for _, pod := range pods.Items {
		if err := c.DeletePod(ctx, &pod); err != nil {
			return err
		}
	}
	return nil
}

// EnsureNamespace creates a namespace that is missing. One that a manifest has made keeps its labels.
func (c *Client) EnsureNamespace(ctx context.Context, name string) error {
	_, err := c.Core.Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{FieldManager: caretaker})
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	return err
}
