package host

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"vlab/internal/cluster"
	"vlab/internal/docker"
	"vlab/internal/images"
	"vlab/internal/router"
	"vlab/internal/wait"
)

// RouterKey is the label of a router's container. Its value is the cluster's ID. The cluster's own label would
// make it an agent, which each step removes.
const RouterKey = "vlab.router"

// routerMAC lets the nodes' neighbour caches hold when the router is made anew.
const routerMAC = "02:76:6c:61:62:01"

func routerLabel(c cluster.Cluster) string { return RouterKey + "=" + c.ID }

// Router returns the container of a cluster's router. It has no name if there is none.
func (h *Host) Router(ctx context.Context, c cluster.Cluster) (docker.Container, error) {
	found, err := h.Docker.Containers(ctx, routerLabel(c))
	if len(found) == 0 {
		return docker.Container{}, err
	}
	return found[0], err
}

// StartRouter gives a cluster a new router and client network, in place of whatever it has of those.
func (h *Host) StartRouter(ctx context.Context, c cluster.Cluster, config router.Config) error {
	if err := h.RemoveRouter(ctx, c); err != nil {
		return err
	}
	image, err := h.Images.Provide(ctx, images.Router(), c.ID)
	if err != nil {
		return err
	}
	_, err = h.Docker.CreateNetwork(ctx, docker.NetworkSpec{
		Name: c.ClientNetwork(), Labels: []string{c.Label(), h.OwnerLabel()}, NoMasquerade: true,
		IPv6: slices.ContainsFunc(config.Addresses, func(own netip.Prefix) bool { return own.Addr().Is6() }),
	})
	if err != nil {
		return err
	}
	argument, err := json.Marshal(config)
	if err != nil {
		return err
	}
	err = h.Docker.StartDaemon(ctx, docker.Daemon{
		Name: c.RouterContainer(), Image: image, Label: routerLabel(c), Args: []string{string(argument)},
		Networks: []string{c.Network(), c.ClientNetwork()}, MAC: routerMAC, Sysctls: config.Sysctls(),
	})
	if err != nil && strings.Contains(err.Error(), "fib_multipath") {
		return fmt.Errorf("a router needs Linux 5.12 with CONFIG_IP_ROUTE_MULTIPATH on Docker's machine: %w", err)
	} else if err != nil {
		return err
	}
	return wait.Poll(ctx, time.Minute, "the router", func() error {
		container, err := h.Router(ctx, c)
		log, logErr := h.Docker.Logs(ctx, c.RouterContainer())
		switch err := errors.Join(err, logErr); {
		case err != nil:
			return wait.Hopeless(err)
		case !container.Running():
			return wait.Hopeless(fmt.Errorf("the router ended at once: %s", log))
		case !strings.Contains(log, router.Ready):
			return errors.New("it takes no sessions yet")
		}
		return nil
	})
}

// RemoveRouter deletes whatever exists of a cluster's router, and the agents, which may be on its network.
func (h *Host) RemoveRouter(ctx context.Context, c cluster.Cluster) error {
	if err := h.RemoveAgents(ctx, c); err != nil {
		return err
	}
	found, err := h.Docker.Containers(ctx, routerLabel(c))
	if err != nil {
		return err
	}
	if err := h.Docker.Remove(ctx, found...); err != nil {
		return err
	}
	return errors.Join(h.Docker.RemoveNetwork(ctx, c.ClientNetwork()), h.Images.Withdraw(ctx, images.Router(), c.ID))
}
