package fleet

import (
	"context"
	"fmt"
	"net/netip"
	"slices"

	"vlab/internal/agent"
	"vlab/internal/docker"
	"vlab/internal/monitor"
)

// routing has the routes that lead through a router. It is zero without one.
type routing struct {
	// outward are for hosts on the cluster's network, and inward for the clients behind the router.
	outward, inward []agent.Via
}

// findRoutes looks up the network behind the router.
func (f *Fleet) findRoutes(ctx context.Context) (r routing, err error) {
	if f.e.Router == nil {
		return r, nil
	}
	behind, err := f.host.Docker.Network(ctx, f.e.Cluster.ClientNetwork())
	if err != nil {
		return r, err
	}
	for _, front := range f.e.Router.Addresses {
		ofFamily := func(ip netip.Addr) bool { return ip.Is6() == front.Is6() }
		back := behind.Addresses[f.e.Cluster.RouterContainer()]
		i := slices.IndexFunc(back, ofFamily)
		if i < 0 {
			return r, fmt.Errorf("the router of %s is not running: apply again to repair that", f.e.Cluster.Addr)
		}
		clients := behind.Subnets.IPv4
		if front.Is6() {
			clients = behind.Subnets.IPv6
		}
		r.inward = append(r.inward, agent.Via{To: netip.PrefixFrom(front, 0).Masked(), Gateway: back[i]})
		r.outward = append(r.outward, agent.Via{To: clients, Gateway: front})
		// A node that does not know the VIP would pass its packets on to Docker's gateway, and so out of the lab.
		if j := slices.IndexFunc(f.vips(), ofFamily); j >= 0 && f.e.VIP.Routed {
			r.outward = append(r.outward, agent.Via{To: netip.PrefixFrom(f.vips()[j], front.BitLen()), Gateway: front})
		}
	}
	return r, nil
}

func (r *remote) addRoutes(ctx context.Context, routes []agent.Via) error {
	for _, via := range routes {
		if _, err := r.call(ctx, agent.Call{Via: &via}); err != nil {
			return err
		}
	}
	return nil
}

// startOutside launches a client outside the cluster, behind its router if it has one.
func (f *Fleet) startOutside(ctx context.Context, name string) (*remote, error) {
	spec := docker.Spec{Network: f.e.Cluster.Network(), NetAdmin: true, Args: []string{"client"}}
	if f.e.Router != nil {
		spec.Network = f.e.Cluster.ClientNetwork()
	}
	client, err := f.launch(ctx, name, spec)
	if err != nil {
		return nil, err
	}
	if f.e.Router == nil {
		f.addNeighbour(client)
	}
	return client, client.addRoutes(ctx, f.routing.inward)
}

// startAtRouter launches the router's agent, once the nodes' have told their addresses. It ends if the router does.
func (f *Fleet) startAtRouter(ctx context.Context) error {
	r, err := f.launch(ctx, monitor.Router, docker.Spec{Beside: f.e.Cluster.RouterContainer(), NetAdmin: true, Tied: true})
	if err != nil {
		return err
	}
	f.router = r
	f.addNeighbour(r)
	for _, vip := range f.vips() {
		// New clients know no MAC, and the router may know one from an earlier cell.
		call := agent.Call{ForgetNeighbours: []netip.Addr{vip}}
		if f.e.VIP.Routed {
			call = agent.Call{Route: vip.String()}
		}
		if _, err := r.call(ctx, call); err != nil {
			return err
		}
	}
	return nil
}

// see passes a message on to the monitor, with the names of nodes for next hops. Packets go to the capture.
func (f *Fleet) see(from string, m agent.Message) {
	if m.Packets != nil {
		f.seePackets(from, m.Packets)
		return
	}
	if m.NextHops != nil {
		m.NextHops = new(f.nodesAt(*m.NextHops))
	}
	f.monitor.See(from, m)
}

// nodesAt returns those that have some addresses, sorted. An address of no node stays as it is.
func (f *Fleet) nodesAt(addresses []string) []string {
	names := slices.Clone(addresses)
	for _, node := range f.e.Cluster.Nodes() {
		for _, own := range f.Addresses(node) {
			if i := slices.Index(addresses, own.String()); i >= 0 {
				names[i] = node
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (f *Fleet) addNeighbour(r *remote) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.neighbours = append(f.neighbours, r)
}

// ForgetNeighbours has the outside clients, or their router, ask anew which MAC has the VIP.
func (f *Fleet) ForgetNeighbours(ctx context.Context) error {
	for _, r := range f.neighbours {
		if _, err := r.call(ctx, agent.Call{ForgetNeighbours: f.vips()}); err != nil {
			return err
		}
	}
	return nil
}
