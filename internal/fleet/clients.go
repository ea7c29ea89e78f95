package fleet

import (
	"context"
	"net/netip"
	"slices"
	"strings"

	"vlab/internal/agent"
	"vlab/internal/docker"
	"vlab/internal/record"
)

// startClient launches the i-th client, unless that is left to [Fleet.EnterPods].
func (f *Fleet) startClient(ctx context.Context, i int, name string) (*remote, error) {
	switch c := f.e.Clients; {
	case c.Pods != nil:
		return nil, nil
	case len(c.Nodes) > 0:
		return f.launch(ctx, name, docker.Spec{Beside: f.e.Cluster.Container(c.Node(i)), Args: []string{"client"}})
	}
	return f.startOutside(ctx, name)
}

// own returns the cell's own clients.
func (f *Fleet) own() []*remote {
	return slices.DeleteFunc(slices.Clone(f.clients), func(client *remote) bool { return record.IsNewcomer(client.name) })
}

// targetOf returns where a client connects.
func (f *Fleet) targetOf(client *remote) netip.AddrPort {
	if strings.HasSuffix(client.name, record.IPv6Suffix) {
		return f.targets[1]
	}
	return f.targets[0]
}

// Load has the clients send until the fleet stops. Their connections go to the target of their family, however its load names that.
func (f *Fleet) Load(ctx context.Context, targets []netip.AddrPort, loadFor func(context.Context, netip.AddrPort) (agent.Load, error)) (err error) {
	f.targets = targets
	loads := map[netip.AddrPort]agent.Load{}
	for _, target := range targets {
		// An earlier cell's clients had the same ports.
		if err := f.Forget(ctx, "--orig-dst", target.Addr().String()); err != nil {
			return err
		}
		if loads[target], err = loadFor(ctx, target); err != nil {
			return err
		}
	}
	for i, client := range f.clients {
		load := loads[f.targetOf(client)]
		load.Pooled, load.Ports = f.e.Clients.Pooled && !record.IsNewcomer(client.name), f.portsOf(i)
		if _, err := client.call(ctx, agent.Call{Load: &load}); err != nil {
			return err
		}
	}
	return nil
}

// portsOf returns the source ports of the i-th client. Those in a node's own network share its ports.
func (f *Fleet) portsOf(i int) *agent.Ports {
	c := f.e.Clients
	if len(c.Nodes) == 0 || c.Pods != nil {
		return agent.SharePorts(0, 1)
	}
	var neighbours []int
	for other := range f.clients {
		if c.Node(other) == c.Node(i) {
			neighbours = append(neighbours, other)
		}
	}
	return agent.SharePorts(slices.Index(neighbours, i), len(neighbours))
}

// TellClients calls each of the cell's own clients, and returns when the last had done its work.
func (f *Fleet) TellClients(ctx context.Context, call agent.Call) (done agent.Time, err error) {
	for _, client := range f.own() {
		reply, err := client.call(ctx, call)
		if err != nil {
			return 0, err
		}
		done = reply.Ended
	}
	return done, nil
}

// Reconnect has the clients' next requests start with empty pools, and returns when they were emptied.
func (f *Fleet) Reconnect(ctx context.Context) (agent.Time, error) {
	done, err := f.TellClients(ctx, agent.Call{Reconnect: true})
	f.mu.Lock()
	defer f.mu.Unlock()
	f.reconnected = done
	return done, err
}

// Reconnected returns the time of the last [Fleet.Reconnect].
func (f *Fleet) Reconnected() agent.Time {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.reconnected
}
