//go:build linux

package main

import (
	"context"
	"net/netip"

	"golang.org/x/sync/errgroup"
)

// manager runs the elections that its configuration asks for.
type manager struct {
	cfg  config
	api  clients
	vips *announcer
	// killed ends a hang in tests. In the program it is nil, and only SIGKILL does.
	killed <-chan struct{}
}

func newManager(cfg config, api clients, nic link) *manager {
	return &manager{cfg: cfg, api: api, vips: &announcer{link: nic, sabotage: cfg.sabotage}}
}

// run returns when ctx ends or a global Lease is lost, with every Lease released and every address removed.
func (m *manager) run(ctx context.Context) error {
	ctx, exit := context.WithCancel(ctx)
	defer exit()
	// The ticker starts with the process, not with its leadership, so a new holder stays
	// silent for anything up to one interval. That wait is part of every measured outage.
	go m.vips.announceEvery(ctx, m.cfg.arpInterval)

	var jobs errgroup.Group
	start := func(job func(context.Context) error) {
		jobs.Go(func() error {
			defer exit()
			return job(ctx)
		})
	}
	if m.cfg.controlPlane.IsValid() {
		start(m.electForControlPlane)
	}
	switch {
	case m.cfg.services && m.cfg.perService:
		start(m.electPerService)
	case m.cfg.services:
		start(m.electForServices)
	}
	return jobs.Wait()
}

// electForControlPlane first removes the address that a killed predecessor may have left, which no other mode does.
func (m *manager) electForControlPlane(ctx context.Context) error {
	address := m.cfg.controlPlane
	if m.cfg.sabotage != neverRelease {
		logFailure("remove", address, m.vips.link.remove(address))
	}
	return m.campaign(ctx, m.cfg.controlPlaneLease, func(_ context.Context, office *term) {
		office.hold([]netip.Addr{address})
	})
}

// electForServices is the global election: only its winner watches the Services.
func (m *manager) electForServices(ctx context.Context) error {
	return m.campaign(ctx, m.cfg.servicesLease, func(ctx context.Context, office *term) {
		m.followClaims(ctx, func(claims []claim) (again bool) {
			var addresses []netip.Addr
			for _, c := range claims {
				addresses = append(addresses, c.addresses...)
			}
			office.hold(addresses)
			for _, c := range claims {
				again = !m.setStatus(ctx, c) || again
			}
			return again
		})
	})
}
