package cluster

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"slices"

	"vlab/internal/cluster"
	"vlab/internal/docker"
	"vlab/providers/internal/attr"
	"vlab/schema"
)

// A Docker network always has IPv4. A cluster that has only IPv6 makes no use of that.

func noteSubnets(c resource, subnets docker.Subnets) {
	attr.Subnet.Set(c.Computed, subnets.IPv4.String())
	if c.Family != cluster.IPv4 {
		ipv6Subnet.Set(c.Computed, subnets.IPv6.String())
	}
	if c.Family == cluster.IPv6 {
		attr.Subnet.Set(c.Computed, subnets.IPv6.String())
	}
}

// noteAddresses remembers where a new cluster's containers are.
func (p Provider) noteAddresses(ctx context.Context, c resource) error {
	found, err := p.inspect(ctx, c)
	if err != nil {
		return err
	}
	in := func(family cluster.Family) map[string]string {
		byNode := map[string]string{}
		for _, container := range found.containers {
			for _, addr := range found.addresses[container.Name] {
				if addr.Is6() == (family == cluster.IPv6) {
					byNode[c.Node(container.Name)] = addr.String()
				}
			}
		}
		return byNode
	}
	addresses.Set(c.Computed, in(c.Family.Each()[0]))
	if c.Family != cluster.IPv4 {
		ipv6Addresses.Set(c.Computed, in(cluster.IPv6))
	}
	return nil
}

// home returns the addresses that a container had when the cluster was made, IPv4 first. Certificates and
// kubelets know it by those.
func home(c resource, container string) (all []netip.Addr) {
	for _, byNode := range []schema.Attr[map[string]string]{addresses, ipv6Addresses} {
		if addr, err := netip.ParseAddr(byNode.Get(c.Computed)[c.Node(container)]); err == nil {
			all = append(all, addr)
		}
	}
	return slices.Compact(all)
}

// isHome reports whether a container that has these addresses has all of its own.
func isHome(c resource, container string, now []netip.Addr) bool {
	return !slices.ContainsFunc(home(c, container), func(addr netip.Addr) bool { return !slices.Contains(now, addr) })
}

func overlap(a, b []netip.Addr) bool {
	return slices.ContainsFunc(a, func(addr netip.Addr) bool { return slices.Contains(b, addr) })
}

// loopback returns the host's address on which a cluster's ports are published. Docker forwards a port within its family.
func loopback(family cluster.Family) string {
	if family == cluster.IPv6 {
		return netip.IPv6Loopback().String()
	}
	return "127.0.0.1"
}

// apiLoopback prefers IPv4, which more hosts can forward. An API server listens in both families, and kind's load balancer in one.
func apiLoopback(c resource) string {
	if len(c.ControlPlanes()) > 1 {
		return loopback(c.Family)
	}
	return loopback(cluster.IPv4)
}

// checkLoopback refuses a cluster whose ports the host could not publish.
func checkLoopback(ctx context.Context, c resource) error {
	if c.Family != cluster.IPv6 || len(c.ControlPlanes()) == 1 && len(port.All(c.Args)) == 0 {
		return nil
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(loopback(c.Family), "0"))
	if err != nil {
		return fmt.Errorf(`this host has no IPv6 loopback address for the cluster's ports: %w. Set the sysctl net.ipv6.conf.lo.disable_ipv6 to 0, or ip_family to "dual"`, err)
	}
	return listener.Close()
}
