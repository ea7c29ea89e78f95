//go:build linux

package main

import (
	"context"
	"log/slog"
	"slices"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
)

// electPerService competes for the Lease of each Service that this node has a claim on.
func (m *manager) electPerService(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	races := candidacies{manager: m, group: group}
	m.followClaims(ctx, func(claims []claim) bool {
		races.update(ctx, claims)
		return false
	})
	return group.Wait()
}

// candidacies are the elections that this node takes part in.
type candidacies struct {
	manager *manager
	group   *errgroup.Group
	latest  map[types.NamespacedName]*candidacy // by Lease, withdrawn or not
}

type candidacy struct {
	claim
	withdraw context.CancelFunc // nil once withdrawn
	over     chan struct{}      // closed after the release
}

// update withdraws from the elections whose claim has gone or changed, and enters those of the new claims.
func (cs *candidacies) update(ctx context.Context, claims []claim) {
	if cs.latest == nil {
		cs.latest = map[types.NamespacedName]*candidacy{}
	}
	for _, c := range cs.latest {
		if c.withdraw != nil && !slices.ContainsFunc(claims, c.same) {
			c.withdraw()
			c.withdraw = nil
		}
	}
	for _, c := range claims {
		if previous := cs.latest[c.lease()]; previous == nil || previous.withdraw == nil {
			cs.latest[c.lease()] = cs.enter(ctx, c, previous)
		}
	}
}

func (cs *candidacies) enter(ctx context.Context, c claim, previous *candidacy) *candidacy {
	ctx, withdraw := context.WithCancel(ctx)
	over := make(chan struct{})
	cs.group.Go(func() error {
		defer close(over)
		// A release still under way would blank the Lease that this candidacy wins.
		if previous != nil {
			<-previous.over
		}
		return cs.manager.stand(ctx, c)
	})
	return &candidacy{c, withdraw, over}
}

// stand campaigns for a Service's Lease until ctx ends. A loss is no reason to exit here: it starts the next campaign.
func (m *manager) stand(ctx context.Context, c claim) error {
	for ctx.Err() == nil {
		err := m.campaign(ctx, c.lease(), func(ctx context.Context, office *term) {
			office.hold(c.addresses)
			_ = wait.PollUntilContextCancel(ctx, retryInterval, true, func(ctx context.Context) (bool, error) {
				current, err := m.api.services.Services(c.service.Namespace).Get(ctx, c.service.Name, metav1.GetOptions{})
				if err != nil {
					slog.Error("cannot read the Service", "lease", c.lease(), "err", err)
				}
				return err == nil && m.setStatus(ctx, claim{current, c.addresses}), nil
			})
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (c claim) lease() types.NamespacedName {
	return types.NamespacedName{Namespace: c.service.Namespace, Name: "kubevip-" + c.service.Name}
}

// same reports whether an election that began for c goes on for other.
func (c claim) same(other claim) bool {
	return c.service.UID == other.service.UID && slices.Equal(c.addresses, other.addresses) &&
		c.service.Spec.ExternalTrafficPolicy == other.service.Spec.ExternalTrafficPolicy
}
