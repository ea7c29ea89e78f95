package kube

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// LastRenewal asks the API server when a Lease was last renewed, by its holder's clock.
func (c *Client) LastRenewal(ctx context.Context, namespace, name string) (time.Time, error) {
	lease, err := c.coordination.Leases(namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil || lease.Spec.RenewTime == nil {
		return time.Time{}, err
	}
	return lease.Spec.RenewTime.Time, nil
}
