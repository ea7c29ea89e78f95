package fleet

import (
	"context"
	"net/netip"

	"vlab/internal/agent"
	"vlab/internal/record"
)

// Load has the clients send until the fleet stops. Their connections go to the target, however the load names that.
func (f *Fleet) Load(ctx context.Context, load agent.Load, target netip.AddrPort) error {
	f.target = target
	// An earlier cell's clients had the same ports.
	if err := f.Forget(ctx, "--orig-dst", target.Addr().String()); err != nil {
		return err
	}
	for i, client := range f.clients {
		load.Pooled, load.Ports = f.e.Clients.Pooled && client.name != record.Newcomer, agent.SharePorts(0, 1)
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
	for _, client := range f.clients[:f.e.Clients.Count] {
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
