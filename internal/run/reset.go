package run

import (
	"context"
	"errors"
	"fmt"
	"time"

	"vlab/internal/agent"
	"vlab/internal/balancer"
	"vlab/internal/wait"
)

// restLimit bounds the wait for rest.
const restLimit = time.Minute

// reset brings the lab to rest, with nothing left of the last run in the workload, the nodes' NAT, the clients' pools
// or the load balancer.
func (t *trial) reset(ctx context.Context) (err error) {
	defer func() { t.run.RestWait = time.Since(t.run.Started) }()
	for _, step := range []func(context.Context) error{t.Workload.Reset, t.dropConnections, t.clearBackOff, t.awaitRest, t.routeByZone, t.spreadConnections} {
		if err = step(ctx); err != nil {
			break
		}
	}
	if timeout, ok := errors.AsType[*wait.Timeout](err); ok {
		return restless(timeout)
	}
	if unsettled, ok := errors.AsType[balancer.Unsettled](err); ok {
		return restless(unsettled)
	}
	return err
}

func restless(why error) error { return voidf("the lab was not at rest: %w", why) }

// dropConnections ends those to a replica that vanished, which would keep the lab from rest.
func (t *trial) dropConnections(ctx context.Context) error {
	if err := t.Agents.Forget(ctx, "--state", "SYN_SENT"); err != nil {
		return err
	}
	_, err := t.Agents.Reconnect(ctx)
	return err
}

func (t *trial) clearBackOff(ctx context.Context) error { return t.Cluster.ClearBackOff(ctx, t.run) }

func (t *trial) routeByZone(ctx context.Context) error { return t.Cluster.RouteByZone(ctx, t.run) }

func (t *trial) awaitRest(ctx context.Context) error {
	if t.Balancer != nil {
		return t.Balancer.Reset(ctx, t.run, t.atRest)
	}
	return wait.Until(ctx, restLimit, "rest", func() error { return t.atRest(0) })
}

// atRest returns nil if nodes and workload are healthy, and have served the clients since a moment
// for as long as a request may last.
func (t *trial) atRest(since agent.Time) error {
	if err := t.Cluster.Healthy(); err != nil {
		return err
	}
	if err := t.Workload.AtRest(); err != nil {
		return fmt.Errorf("the workload is not whole: %w", err)
	}
	_, err := t.Monitor.Steady(since, max(t.e.Clients.Timeout, time.Second))
	return err
}

// spreadConnections replaces those that were made before every node knew of every replica, and so shun the newest.
func (t *trial) spreadConnections(ctx context.Context) error {
	const proxySync = time.Second
	if !t.e.Clients.Pooled && !t.e.Workload.WantsHints() {
		return nil
	}
	if err := wait.Sleep(ctx, proxySync); err != nil {
		return err
	}
	_, err := t.Agents.Reconnect(ctx)
	return err
}
