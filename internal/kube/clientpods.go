package kube

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ClientLabel is on the pod of each of vlab's clients, with the client's name.
const ClientLabel = "vlab/client"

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
