package fault

import (
	"context"
	"math/rand/v2"
	"net/netip"
	"time"

	"vlab/internal/agent"
	"vlab/internal/balancer"
	"vlab/internal/cluster"
	"vlab/internal/host"
	"vlab/internal/monitor"
	"vlab/internal/workload"
)

// Env gives a fault access to the cluster and its agents.
type Env struct {
	Host     *host.Host
	Conn     *cluster.Conn
	Agents   Agents
	Monitor  *monitor.Monitor
	Workload *workload.Workload
	// VIP is nil if clients use a ClusterIP.
	VIP *balancer.VIP
	// These are the longest of any client.
	ClientEvery, ClientTimeout time.Duration
	// Datagram is what clients send to the workload's first port, if that is in UDP.
	Datagram *agent.Load
	// Uses has one for each group of clients that may use only some replicas.
	Uses []Use
	Moment
}

// Moment is what a run tells one injection.
type Moment struct {
	// ID sets what the injection makes apart from what others do.
	ID string
	// Holder is the node that has the VIP now, if one does.
	Holder string
	// Hit has the addresses of the replicas that other injections in place have hit.
	Hit []string
	// Random is seeded for the run.
	Random *rand.Rand
	// Expiry is how long after its injection the fault must end by itself.
	Expiry time.Duration
	// Doing tells the user how far a long fault has got.
	Doing func(text string)
}

// Agents are vlab's programs beside the nodes, at [monitor.Outside] and in the clients' containers.
type Agents interface {
	// Addresses has one for each family of the network, which may be more than the cluster has.
	Addresses(node string) []netip.Addr
	Call(ctx context.Context, node string, call agent.Call) (agent.Reply, error)
	// CallPersistentClients calls the clients that keep their connections, and returns their names.
	CallPersistentClients(context.Context, agent.Call) ([]string, error)
}

// run performs an action that needs no undo.
func (env Env) run(ctx context.Context, node string, action agent.Action) error {
	_, err := env.Agents.Call(ctx, node, agent.Call{Run: &action})
	return err
}

func (env Env) processes(ctx context.Context, node string) ([]agent.Process, error) {
	reply, err := env.Agents.Call(ctx, node, agent.Call{Survey: true})
	if err != nil {
		return nil, err
	}
	return reply.Survey.Processes, nil
}
