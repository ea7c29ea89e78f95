package run

import (
	"context"
	"errors"
	"fmt"
	"time"

	"vlab/internal/agent"
	"vlab/internal/balancer"
	"vlab/internal/experiment"
	"vlab/internal/wait"
)

// restLimit bounds the wait for rest.
const restLimit = time.Minute

// reset brings the lab to rest, with nothing left of the last run in the workload, the nodes' NAT, the clients' connections
// or the load balancer.
func (t *trial) reset(ctx context.Context) (err error) {
	defer func() { t.run.RestWait = time.Since(t.run.Started) }()
	for _, step := range []func(context.Context) error{t.Workload.Reset, t.dropConnections, t.clearBackOff, t.awaitRest, t.routeByZone, t.makeConnections} {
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
	if err := t.Agents.ForgetUnanswered(ctx); err != nil {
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
// for as long as a request may last. Kept connections do not count, for they are yet to be made anew: a flow that reached a node
// before kube-proxy's rules did stays without NAT for as long as it sends.
func (t *trial) atRest(since agent.Time) error {
	if err := t.Cluster.Healthy(); err != nil {
		return err
	}
	if err := t.Workload.AtRest(); err != nil {
		return fmt.Errorf("the workload is not whole: %w", err)
	}
	_, err := t.Monitor.SteadyBut(t.persistent, since, max(t.e.Clients.Timeout(), time.Second))
	return err
}

// makeConnections gives the clients those that the fault will meet. Earlier ones may have been broken by the reset, or made
// before every node knew of every replica, so that they shun the newest.
func (t *trial) makeConnections(ctx context.Context) error {
	const proxySync = time.Second
	if !t.e.Clients.Any(experiment.Group.Keeps) && !t.e.Workload.WantsHints() {
		return nil
	}
	if err := wait.Sleep(ctx, proxySync); err != nil {
		return err
	}
	dropped, err := t.Agents.Reconnect(ctx)
	if err != nil {
		return err
	}
	// A fault that came before a client's next request would find no connection to break.
	return wait.Until(ctx, restLimit, "the clients' new connections", func() error {
		_, err := t.Monitor.Steady(dropped, t.e.Clients.Every())
		return err
	})
}
