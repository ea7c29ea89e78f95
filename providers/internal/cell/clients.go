package cell

import (
	"cmp"
	"slices"
	"time"

	"github.com/hashicorp/hcl/v2"

	"vlab/internal/agent"
	"vlab/internal/agent/protocol"
	"vlab/internal/balancer"
	"vlab/internal/cluster"
	"vlab/internal/experiment"
	"vlab/internal/record"
	"vlab/internal/workload"
	"vlab/providers/internal/attr"
	"vlab/schema"
)

var (
	groupName = schema.String("name", "The name of these clients in `expect` and in reports. If a cell has several `clients` blocks, each needs a name.").Check(record.CheckGroupName)
	count     = schema.Int("count", "How many clients there are. Each runs in a container of its own. Outside the cluster, the default is 3. "+
		"On nodes or in pods, the default is one for each worker that the faults spare.", 1, 50)
	every   = schema.Duration("every", "The time between two requests of one client.").Default(20 * time.Millisecond).Check(attr.Between(time.Millisecond, 10*time.Second))
	timeout = schema.Duration("timeout", "How long a request may take. With `retries`, each try may take this long.").Default(time.Second).Check(attr.Between(10*time.Millisecond, 30*time.Second))
	from    = schema.Enum("from", "Where the clients run. The default is `outside` in a cell with a VIP, and otherwise `nodes`. "+
		"Choose `pods` to have a [service mesh](mesh.md) or a CNI apply to them.", outside, onNodes, inPods)
	by = schema.Enum("by", "How clients find the Service. "+
		"With `address` they know its address, and with `name` they look it up in DNS for each new connection.", "address", byName).Default("address")
	port = schema.String("port", "The port of your Service that these clients use, as a number or a name. "+
		"The default is the port in the workload's `service`.").Check(checkPort)
	clients = &schema.Nested{Name: "clients", Occurs: schema.Repeatable, Body: schema.Block{
		Doc: "A group of [clients](clients.md). Each client sends requests on a fixed schedule, whether or not its earlier requests were answered. " +
			"A cell can have up to 10 such blocks.",
		Attrs: []schema.Field{
			groupName, count, every, timeout, from, speaks, connection, by, port, path, headers, status, httpVersion, send, receive, query, queryType,
			useTLS, serverName, ca, insecure, retries, backoff, tcpKeepAlive, tcpUserTimeout, http2KeepAlive, http2KeepAliveTimeout,
			podNamespace, podLabels, podAnnotations, serviceAccount, sidecar,
		},
	}}
)

// The choices of from, and the other choice of by.
const (
	outside = "outside"
	onNodes = "nodes"
	inPods  = "pods"
	byName  = "name"
)

const mostGroups = 10

// clientsOf reads the clients blocks, and leaves their nodes to [placed]. It also returns the ports that they ask.
func clientsOf(args *schema.Values, e experiment.Experiment) (groups experiment.Clients, ports []workload.Port) {
	_, usual := serviceOf(args)
	for _, block := range clients.All(args) {
		g := experiment.Group{Name: groupName.Get(block), Load: loadOf(block, serverOf(args, e.VIP)), ByName: by.Get(block) == byName}
		if from.Get(block) == inPods {
			g.Pods = podsOf(block)
		}
		if g.Protocol == agent.DNS && g.QueryType == "" && e.Cluster.Family == cluster.IPv6 {
			g.QueryType = "AAAA"
		}
		asked := workload.Port{Wanted: cmp.Or(port.Get(block), usual), UDP: g.Datagrams()}
		if g.OwnServer {
			asked.Listener = agent.Listener{Protocol: g.Protocol, TLS: g.TLS != nil}
		}
		if !slices.Contains(ports, asked) {
			ports = append(ports, asked)
		}
		g.Port = slices.Index(ports, asked)
		groups = append(groups, g)
	}
	return groups, ports
}

// placed gives a group its count and its nodes, from those that the faults spare.
func placed(g experiment.Group, block *schema.Values, spared []string) experiment.Group {
	if g.Count = cmp.Or(count.Get(block), len(spared)); from.Get(block) != outside {
		g.Nodes = spared
	}
	return g
}

// completeClients fills in where they are. vip may be nil.
func completeClients(args *schema.Values, vip *balancer.VIP) {
	for _, block := range clients.All(args) {
		if vip == nil {
			fill(from, block, onNodes)
		}
		fill(from, block, outside)
		switch from.Get(block) {
		case outside:
			fill(count, block, 3)
		case inPods:
			fill(podNamespace, block, serviceNamespace(args))
		}
	}
}

func checkClients(args *schema.Values, e experiment.Experiment) (diags hcl.Diagnostics) {
	blocks := clients.All(args)
	if len(blocks) > mostGroups {
		return hcl.Diagnostics{blocks[mostGroups].Errorf(nil, "Too many clients blocks", "A cell has at most %d. Give the rest a cell of their own.", mostGroups)}
	}
	for i, block := range blocks {
		g := e.Clients[i]
		switch {
		case len(blocks) > 1 && g.Name == "":
			diags = append(diags, block.Errorf(nil, "These clients need a name", `Each of several clients blocks has its own results. Add one, such as name = "web".`))
		case e.Clients[:i].Any(func(earlier experiment.Group) bool { return earlier.Name == g.Name }):
			diags = append(diags, block.Errorf(groupName, "Duplicate name", "An earlier clients block is called %q too.", g.Name))
		}
		if port.IsSet(block) && e.Workload.Service == nil {
			diags = append(diags, block.Errorf(port, "A port needs your Service", "vlab picks the ports of its own workload. Remove port, or set service in workload."))
		}
		if protocol.HandshakeOnly(g.Load) && (g.InPods() || e.Sidecar != "") {
			diags = append(diags, block.Errorf(speaks, "A handshake would prove nothing", "With your Service, a request in tcp is the handshake alone, "+
				"and a mesh's proxy completes that whatever has become of the replicas. Set send and receive, or another protocol."))
		}
		diags = slices.Concat(diags, checkLoad(block, g.Load, serverOf(args, e.VIP)), checkClientPods(block), checkPlace(block, e.VIP))
	}
	return diags
}

func checkPlace(block *schema.Values, vip *balancer.VIP) hcl.Diagnostics {
	switch {
	case vip == nil && from.Get(block) == outside:
		return hcl.Diagnostics{block.Errorf(from, "Outside clients need a VIP", "A ClusterIP cannot be reached from outside. Put the cell on a load balancer, or remove from.")}
	case vip == nil:
	case by.Get(block) == byName:
		return hcl.Diagnostics{block.Errorf(by, "A name needs clients on nodes, and no VIP",
			"Cluster DNS answers only on nodes, and with the ClusterIP. Put the cell on a cluster, or remove by.")}
	case from.Get(block) == onNodes && !vip.OfAPI:
		return hcl.Diagnostics{block.Warnf(from, "Clients on nodes do not measure a VIP", "They reach it through their own kube-proxy, and never notice the holder's loss.")}
	case from.Get(block) == inPods && !vip.OfAPI:
		return hcl.Diagnostics{block.Warnf(from, "Clients in pods do not measure a VIP", "Their own node forwards it, so they never notice the holder's loss.")}
	}
	return nil
}
