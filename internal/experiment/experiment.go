// Package experiment says what a run is, in plain values: an environment, a workload, clients and a scenario.
package experiment

import (
	"time"

	"vlab/internal/agent"
	"vlab/internal/balancer"
	"vlab/internal/cluster"
	"vlab/internal/record"
	"vlab/internal/workload"
	"vlab/schema"
)

// Experiment is a cell on one of its environments.
type Experiment struct {
	Environment schema.Addr
	Cluster     cluster.Cluster
	// Router is nil unless outside clients are behind one.
	Router *cluster.Router
	// VIP is nil if clients use a ClusterIP.
	VIP      *balancer.VIP
	Workload workload.Spec
	// Sidecar, if set, names a container that each replica must have.
	Sidecar string
	// Injected has the full names of the images that the nodes were given for containers which admission adds.
	Injected []string
	Clients  Clients
	Scenario Scenario
	// Capture is set if each run keeps the headers of the clients' packets.
	Capture bool
	// ChecksStandbys is set if each run ends with a test of every standby.
	ChecksStandbys bool
	// Untimed is set if nobody reads the runs' times, so that a busy host is not worth a long wait.
	Untimed bool
}

// meshed reports whether something other than kube-proxy may carry a group's requests. A plan cannot see a mesh, only pods
// that are open to one.
func (e Experiment) meshed(g Group) bool {
	return g.InPods() || e.Sidecar != "" || len(e.Workload.Labels)+len(e.Workload.Annotations) > 0
}

func (e Experiment) dualStack() bool { return e.VIP != nil && len(e.VIP.Addresses) > 1 }

// Outline returns as much of a run's record as is known before the run.
func (e Experiment) Outline() record.Run {
	run := record.Run{
		Environment: e.Environment, Clients: e.ClientNames(), Zones: e.zones(), OfAPI: e.Workload.None,
		Settle: e.Settle(), AutoHold: e.Scenario.Any(func(s Step) bool { return s.Hold == 0 }),
	}
	for _, g := range e.Clients {
		run.Groups = append(run.Groups, record.Group{
			Name: g.Name, Held: g.Reuse == agent.Held, Datagrams: g.Datagrams(), Retries: g.Retries, Timeout: g.Timeout, Settle: e.settleOf(g),
		})
	}
	if e.VIP != nil {
		run.Holder, run.ARPInterval, run.ChecksStandbys = e.VIP.Holder, e.VIP.Announce, e.ChecksStandbys
		run.Routed, run.NoLease, run.DualStack = e.VIP.Routed, e.VIP.NoLease, e.dualStack()
	}
	return run
}

// zones returns where replicas and the clients on nodes are, or nil if no answer can be placed in a zone.
func (e Experiment) zones() *record.Zones {
	if !e.Clients.Any(func(g Group) bool { return len(g.Nodes) > 0 }) || !e.Workload.OwnServer() {
		return nil
	}
	zones := &record.Zones{Clients: map[string]string{}, Nodes: map[string]string{}}
	for client := range e.clients {
		if client.Node != "" {
			zones.Clients[client.Name] = e.Cluster.Zone(client.Node)
		}
	}
	for _, node := range e.Cluster.Members {
		zones.Nodes[node.Container] = node.Zone
	}
	return zones
}

// Period is the span that a run's random delay is drawn from, so that the fault meets the timers at an even chance
// of any phase.
func (e Experiment) Period() time.Duration {
	if e.VIP == nil {
		return e.Cluster.Timers().Heartbeat
	}
	return e.VIP.Period
}
