package kube

import (
	"context"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// DeleteLease removes a Lease. A missing one is no error.
func (c *Client) DeleteLease(ctx context.Context, namespace, name string) error {
	return Delete(ctx, c.coordination.Leases(namespace), name)
}

// GiveLease makes a Lease name another holder, as if that had just taken it.
func (c *Client) GiveLease(ctx context.Context, namespace, name, holder string) error {
	now := time.Now().UTC().Format(metav1.RFC3339Micro)
	patch := fmt.Appendf(nil, `{"spec":{"holderIdentity":%q,"acquireTime":%q,"renewTime":%[2]q}}`, holder, now)
	_, err := c.coordination.Leases(namespace).Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{})
	return err
}

// LastRenewal asks the API server when a Lease was last renewed, by its holder's clock.
func (c *Client) LastRenewal(ctx context.Context, namespace, name string) (time.Time, error) {
	lease, err := c.coordination.Leases(namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil || lease.Spec.RenewTime == nil {
		return time.Time{}, err
	}
	return lease.Spec.RenewTime.Time, nil
}
