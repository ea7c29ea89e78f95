//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

// campaign competes for a Lease and runs lead once this node has it. It serves one term at most: it returns
// when the Lease is lost or ctx ends, without waiting for lead.
//
// The order is kube-vip's. When ctx ends, the addresses go at once, while the release is under way. When the
// Lease is lost, they stay until the attempt to release it is over, which takes long if packets are dropped.
func (m *manager) campaign(ctx context.Context, lease types.NamespacedName, lead func(context.Context, *term)) error {
	office := m.vips.newTerm()
	defer office.end()
	defer context.AfterFunc(ctx, office.end)()

	elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Lock: releaseOnce{successionLock{&resourcelock.LeaseLock{
			Client:     m.api.leases,
			LeaseMeta:  metav1.ObjectMeta{Namespace: lease.Namespace, Name: lease.Name},
			LockConfig: resourcelock.ResourceLockConfig{Identity: m.cfg.node},
		}, office}},
		LeaseDuration:   m.cfg.leaseDuration,
		RenewDeadline:   m.cfg.renewDeadline,
		RetryPeriod:     m.cfg.retryPeriod,
		ReleaseOnCancel: true,
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: func(ctx context.Context) { lead(ctx, office) },
			OnNewLeader:      func(node string) { slog.Info("the Lease has a new holder", "lease", lease, "holder", node) },
			OnStoppedLeading: func() {
				if ctx.Err() == nil {
					slog.Error("lost the Lease", "lease", lease)
				}
			},
		},
	})
	if err != nil {
		return fmt.Errorf("timers %s/%s/%s: %w", m.cfg.leaseDuration, m.cfg.renewDeadline, m.cfg.retryPeriod, err)
	}
	elector.Run(ctx)
	if m.cfg.sabotage == hangAfterLoss && ctx.Err() == nil {
		office.end()
		<-m.killed
	}
	return nil
}

// releaseOnce hides conflicts from the elector, which since client-go 0.37 tries a release again after one.
// kube-vip 1.2.3 has 0.36, and leaves such a Lease to expire.
type releaseOnce struct{ resourcelock.Interface }

func (l releaseOnce) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	err := l.Interface.Update(ctx, record)
	if apierrors.IsConflict(err) {
		return errors.New(err.Error())
	}
	return err
}
