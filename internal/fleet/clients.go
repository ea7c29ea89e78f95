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

// startClient launches the i-th client.
func (f *Fleet) startClient(ctx context.Context, i int, name string) (*remote, error) {
	if nodes := f.e.Clients.Nodes; len(nodes) > 0 {
		return f.launch(ctx, name, docker.Spec{Beside: f.e.Cluster.Container(nodes[i%len(nodes)]), Args: []string{"client"}})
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
		load.Pooled, load.Ports = f.e.Clients.Pooled && !record.IsNewcomer(client.name), agent.SharePorts(0, 1)
		// Clients on one node share its ports.
		if nodes := len(f.e.Clients.Nodes); nodes > 0 {
			load.Ports = agent.SharePorts(i/nodes, (len(f.clients)+nodes-1)/nodes)
		}
		if _, err := client.call(ctx, agent.Call{Load: &load}); err != nil {
			return err
		}
	}
	return nil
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
