package fleet

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strconv"

	"vlab/internal/agent"
	"vlab/internal/docker"
	"vlab/internal/experiment"
	"vlab/internal/record"
)

// client is one of the experiment's, with its agent. That of a client in a pod is nil until [Fleet.EnterPods].
type client struct {
	experiment.Client
	*remote
}

// startClient launches one, unless that is left to [Fleet.EnterPods].
func (f *Fleet) startClient(ctx context.Context, c experiment.Client) (*remote, error) {
	switch {
	case c.Group.InPods():
		return nil, nil
	case c.Node != "":
		return f.launch(ctx, c.Name, docker.Spec{Beside: f.e.Cluster.Container(c.Node), Args: []string{"client"}})
	}
	return f.startOutside(ctx, c.Name)
}

// where returns the clients that match.
func (f *Fleet) where(match func(*client) bool) []*client {
	return slices.DeleteFunc(slices.Clone(f.clients), func(c *client) bool { return !match(c) })
}

// of returns a group's own clients.
func (f *Fleet) of(group string) []*client {
	return f.where(func(c *client) bool { return c.Group.Name == group && !record.IsNewcomer(c.Name) })
}

// Load has the clients that do not yet send do so until they end. Their connections go to the address of their family, however
// their load names that. If a server does not fit its clients, the fleet dies of that.
func (f *Fleet) Load(ctx context.Context, addresses []netip.Addr, loadOf func(context.Context, experiment.Client) (agent.Load, error)) error {
	first := f.addresses == nil
	if f.addresses = addresses; first {
		// An earlier cell's clients had the same ports.
		if err := f.forgetEach(ctx); err != nil {
			return err
		}
	}
	for _, c := range f.where(func(c *client) bool { return !c.loaded }) {
		load, err := loadOf(ctx, c.Client)
		if err != nil {
			return err
		}
		if !c.Keeps() {
			load.Reuse = ""
		}
		if first && c == f.of(c.Group.Name)[0] {
			go f.checkFit(c.remote, c.Group, load)
		}
		load.Ports, c.loaded = f.portsOf(c), true
		if _, err := c.call(ctx, agent.Call{Load: &load}); err != nil {
			return err
		}
	}
	return nil
}

// checkFit saves each run from waiting in vain for a server that speaks another protocol.
func (f *Fleet) checkFit(r *remote, g experiment.Group, load agent.Load) {
	if reply, err := r.try(f.lasting, agent.Call{Check: &load}); err == nil && reply.Error != "" {
		who := "the clients"
		if g.Name != "" {
			who += " " + strconv.Quote(g.Name)
		}
		f.died(fmt.Errorf("%s cannot use %s in %s: %s", who, load.Address, load.Protocol, reply.Error))
	}
}

// portsOf returns a client's source ports. Those in a node's own network share its ports.
func (f *Fleet) portsOf(c *client) *agent.Ports {
	if c.Node == "" || c.Group.InPods() {
		return agent.SharePorts(0, 1)
	}
	neighbours := f.where(func(other *client) bool { return other.Node == c.Node && !other.Group.InPods() })
	return agent.SharePorts(slices.Index(neighbours, c), len(neighbours))
}

// CallPersistentClients calls each client that keeps its connections, and returns their names.
func (f *Fleet) CallPersistentClients(ctx context.Context, call agent.Call) (names []string, err error) {
	for _, c := range f.where((*client).Keeps) {
		if _, err := c.call(ctx, call); err != nil {
			return nil, err
		}
		names = append(names, c.Name)
	}
	return names, nil
}

// Reconnect has the clients' next requests start on new connections, and returns when the last had dropped its old ones.
func (f *Fleet) Reconnect(ctx context.Context) (agent.Time, error) {
	return f.ReconnectOnly(ctx, f.e.Clients)
}

// ReconnectOnly is [Fleet.Reconnect] for some groups.
func (f *Fleet) ReconnectOnly(ctx context.Context, groups experiment.Clients) (done agent.Time, err error) {
	for _, g := range groups {
		for _, c := range f.of(g.Name) {
			reply, err := c.call(ctx, agent.Call{Reconnect: true})
			if err != nil {
				return 0, err
			}
			done = reply.Ended
		}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.reconnected = done
	return done, nil
}

// Reconnected returns the time of the last [Fleet.Reconnect].
func (f *Fleet) Reconnected() agent.Time {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.reconnected
}
