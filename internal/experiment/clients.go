package experiment

import (
	"math"
	"slices"
	"strconv"
	"time"

	"vlab/internal/agent"
	"vlab/internal/agent/protocol"
	"vlab/internal/cluster"
	"vlab/internal/record"
)

// Clients has a group for each clients block, and at least one.
type Clients []Group

// Group is clients that behave alike.
type Group struct {
	// Name may be empty if it is the only group.
	Name string
	// Load lacks what only the live cluster tells, such as the address.
	agent.Load
	// Port is the place of the one that it asks among the workload's.
	Port  int
	Count int
	// Nodes take the clients in turn. Without nodes, the clients are outside the cluster.
	Nodes []string
	// ByName has each new connection look the Service up in cluster DNS.
	ByName bool
	// Pods is nil unless each client has a pod on its node.
	Pods *Pods
}

// Pods is what the clients' pods look like.
type Pods struct {
	Namespace, ServiceAccount string
	Labels, Annotations       map[string]string
	// Sidecar, if set, names a container that admission must add to each.
	Sidecar string
}

// Keeps reports whether a connection serves more than one request.
func (g Group) Keeps() bool { return g.Reuse != "" }

// InPods reports whether each client has a pod.
func (g Group) InPods() bool { return g.Pods != nil }

// Datagrams reports whether the requests go over UDP.
func (g Group) Datagrams() bool {
	rules, _ := protocol.Lookup(g.Protocol)
	return rules.Datagrams
}

// Any reports whether some group matches.
func (c Clients) Any(match func(Group) bool) bool { return slices.ContainsFunc(c, match) }

// Every returns the longest time between two requests of a client.
func (c Clients) Every() time.Duration {
	return c.longest(func(g Group) time.Duration { return g.Every })
}

// Timeout returns the longest that a try may take.
func (c Clients) Timeout() time.Duration {
	return c.longest(func(g Group) time.Duration { return g.Timeout })
}

func (c Clients) longest(of func(Group) time.Duration) (longest time.Duration) {
	for _, g := range c {
		longest = max(longest, of(g))
	}
	return longest
}

// Client is one agent that sends requests.
type Client struct {
	Name  string
	Group Group
	// Node is empty outside the cluster.
	Node string
	// Family is 1 for the twin that asks the IPv6 address of a Service that has both, and otherwise 0.
	Family int
}

// Keeps reports whether it is a group's own client, and keeps its connections.
func (c Client) Keeps() bool { return c.Group.Keeps() && !record.IsNewcomer(c.Name) }

// EachClient returns each group's own clients, and behind them its [record.Newcomer] if those keep their connections. With an
// address in each family, all come once more for IPv6.
func (e Experiment) EachClient() []Client { return slices.Collect(e.clients) }

func (e Experiment) clients(yield func(Client) bool) {
	for family, suffix := range []string{"", record.IPv6Suffix}[:e.families()] {
		for _, g := range e.Clients {
			for i := 0; i < g.Count || i == g.Count && g.Keeps(); i++ {
				name := record.Newcomer
				if i < g.Count {
					name = "client" + strconv.Itoa(i+1)
				}
				client := Client{Name: record.Qualify(g.Name, name) + suffix, Group: g, Family: family}
				if len(g.Nodes) > 0 {
					client.Node = g.Nodes[i%len(g.Nodes)]
				}
				if !yield(client) {
					return
				}
			}
		}
	}
}

// families counts those in which the clients ask.
func (e Experiment) families() int {
	if e.dualStack() || e.VIP == nil && e.Workload.Deployed() && e.Cluster.Family == cluster.Dual {
		return 2
	}
	return 1
}

// ClientNames returns those of [Experiment.EachClient].
func (e Experiment) ClientNames() (names []string) {
	for client := range e.clients {
		names = append(names, client.Name)
	}
	return names
}

// Settle is how long successes must last to count as the recovery of all clients.
func (e Experiment) Settle() time.Duration { return e.Clients.longest(e.settleOf) }

// settleOf takes so many requests that chance does not lead them all past one bad replica, or one bad next hop.
func (e Experiment) settleOf(g Group) time.Duration {
	const chance = 1e-6
	requests := 5.0
	ways := e.Workload.Replicas
	if e.VIP != nil && e.VIP.Routed {
		ways = max(ways, len(e.VIP.Nodes))
	}
	if ways > 1 {
		requests = math.Ceil(math.Log(chance) / math.Log(1-1/float64(ways)))
	}
	return max(2*time.Second, 2*g.Timeout, time.Duration(requests)*g.Every)
}
