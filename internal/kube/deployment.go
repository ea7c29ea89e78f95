package kube

import (
	"context"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Scale sets the number of a Deployment's replicas.
func (c *Client) Scale(ctx context.Context, namespace, name string, replicas int) error {
	return c.patchDeployment(ctx, namespace, name, fmt.Appendf(nil, `{"spec":{"replicas":%d}}`, replicas))
}

// Revise has a Deployment roll out a new revision of the same pods.
func (c *Client) Revise(ctx context.Context, namespace, name string) error {
	const patch = `{"spec":{"template":{"metadata":{"annotations":{"vlab/revised":%q}}}}}`
	return c.patchDeployment(ctx, namespace, name, fmt.Appendf(nil, patch, time.Now().Format(time.RFC3339Nano)))
}

func (c *Client) patchDeployment(ctx context.Context, namespace, name string, patch []byte) error {
	_, err := c.Apps.Deployments(namespace).Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: "vlab-fault"})
	return err
}
