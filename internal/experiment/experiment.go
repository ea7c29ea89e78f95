// Package experiment says what a run is, in plain values: an environment, a workload, clients and a scenario.
package experiment

import (
	"math"
	"strconv"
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
}

// Meshed reports whether something other than kube-proxy may carry the requests. A plan cannot see a mesh, only pods
// that are open to one.
func (e Experiment) Meshed() bool {
	return e.Clients.Pods != nil || e.Sidecar != "" || len(e.Workload.Labels)+len(e.Workload.Annotations) > 0
}

// Clients is the load.
type Clients struct {
	// Load lacks what only the live cluster tells, such as the address.
	agent.Load
	Count int
	// Nodes take the clients in turn. Without nodes, the clients are outside the cluster.
	Nodes []string
	// ByName has each new connection look the Service up in cluster DNS.
	ByName bool
	// Pods is nil unless each client has a pod on its node.
	Pods *Pods
}

// Node returns that of the i-th client, which must not be outside. Its twin for IPv6 has the same.
func (c Clients) Node(i int) string {
	perFamily := c.Count
	if c.Pooled {
		perFamily++
	}
	return c.Nodes[i%perFamily%len(c.Nodes)]
}

// Pods is what the clients' pods look like.
type Pods struct {
	Namespace, ServiceAccount string
	Labels, Annotations       map[string]string
	// Sidecar, if set, names a container that admission must add to each.
	Sidecar string
}

// ClientNames has the cell's own clients, and behind them the [record.Newcomer] if those are pooled. With an address in each
// family, all come once more for IPv6.
func (e Experiment) ClientNames() []string {
	names := make([]string, e.Clients.Count)
	for i := range names {
		names[i] = "client" + strconv.Itoa(i+1)
	}
	if e.Clients.Pooled {
		names = append(names, record.Newcomer)
	}
	if e.dualStack() || e.VIP == nil && e.Workload.Deployed() && e.Cluster.Family == cluster.Dual {
		for _, name := range names {
			names = append(names, name+record.IPv6Suffix)
		}
	}
	return names
}

func (e Experiment) dualStack() bool { return e.VIP != nil && len(e.VIP.Addresses) > 1 }

// Outline returns as much of a run's record as is known before the run.
func (e Experiment) Outline() record.Run {
	run := record.Run{
		Environment: e.Environment, Clients: e.ClientNames(), Zones: e.zones(), OfAPI: e.Workload.None,
		Settle: e.Settle(), AutoHold: e.Scenario.Any(func(s Step) bool { return s.Hold == 0 }),
	}
	if e.VIP != nil {
		run.Holder, run.ARPInterval = e.VIP.Holder, e.VIP.Announce
		run.Routed, run.NoLease, run.DualStack = e.VIP.Routed, e.VIP.NoLease, e.dualStack()
	}
	return run
}

// zones returns where clients and replicas are, or nil if answers cannot be placed in a zone.
func (e Experiment) zones() *record.Zones {
	if len(e.Clients.Nodes) == 0 || !e.Workload.OwnServer() {
		return nil
	}
	zones := &record.Zones{Clients: map[string]string{}, Nodes: map[string]string{}}
	for i, name := range e.ClientNames() {
		zones.Clients[name] = e.Cluster.Zone(e.Clients.Node(i))
	}
	for _, node := range e.Cluster.Members {
		zones.Nodes[node.Container] = node.Zone
	}
	return zones
}

// Settle is how long successes must last to count as recovery. It takes so many requests that chance does not lead
// them all past one bad replica, or one bad next hop.
func (e Experiment) Settle() time.Duration {
	const chance = 1e-6
	requests := 5.0
	ways := e.Workload.Replicas
	if e.VIP != nil && e.VIP.Routed {
		ways = max(ways, len(e.VIP.Nodes))
	}
	if ways > 1 {
		requests = math.Ceil(math.Log(chance) / math.Log(1-1/float64(ways)))
	}
	return max(2*time.Second, 2*e.Clients.Timeout, time.Duration(requests)*e.Clients.Every)
}

// Period is the span that a run's random delay is drawn from, so that the fault meets the timers at an even chance
// of any phase.
func (e Experiment) Period() time.Duration {
	if e.VIP == nil {
		return e.Cluster.Timers().Heartbeat
	}
	return e.VIP.Period
}
