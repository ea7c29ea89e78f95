//go:build linux

package main

import (
	"context"
	"fmt"
	"log/slog"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

// campaign competes for the Lease and runs lead while this node has it. It serves one term at most:
// it returns when the Lease is lost or ctx ends, without waiting for lead.
func campaign(ctx context.Context, leases coordinationclient.LeasesGetter, cfg config, lead func(context.Context)) error {
	elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Lock: &resourcelock.LeaseLock{
			Client:     leases,
			LeaseMeta:  metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: cfg.leaseName},
			LockConfig: resourcelock.ResourceLockConfig{Identity: cfg.node},
		},
		LeaseDuration:   cfg.leaseDuration,
		RenewDeadline:   cfg.renewDeadline,
		RetryPeriod:     cfg.retryPeriod,
		ReleaseOnCancel: true,
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: lead,
			OnNewLeader:      func(node string) { slog.Info("the Lease has a new holder", "holder", node) },
			OnStoppedLeading: func() {
				if ctx.Err() == nil {
					slog.Error("lost the Lease, exiting")
				}
			},
		},
	})
	if err != nil {
		return fmt.Errorf("timers %s/%s/%s: %w", cfg.leaseDuration, cfg.renewDeadline, cfg.retryPeriod, err)
	}
	elector.Run(ctx)
	return nil
}
