package observe

import (
	"cmp"
	"context"
	"net"
	"strconv"

	"golang.org/x/sync/errgroup"

	"vlab/internal/agent"
	"vlab/internal/docker"
	"vlab/internal/kube"
	"vlab/internal/lab"
	"vlab/internal/record"
)

// Clients is the load.
type Clients struct {
	// Load lacks what only the live cluster tells, such as the address.
	agent.Load
	Count int
	// Nodes take the clients in turn. Without nodes, the clients are outside the cluster.
	Nodes []string
	// ByName has each new connection look the Service up in cluster DNS.
	ByName bool
}

// ClientNames has the cell's own clients, and behind them the [record.Newcomer] if those are pooled.
func (e Experiment) ClientNames() []string {
	names := make([]string, e.Clients.Count)
	for i := range names {
		names[i] = "client" + strconv.Itoa(i+1)
	}
	if e.Clients.Pooled {
		names = append(names, record.Newcomer)
	}
	return names
}

// Zones returns where clients and replicas are, or nil if answers cannot be placed in a zone.
func (e Experiment) Zones() *record.Zones {
	nodes := e.Clients.Nodes
	if len(nodes) == 0 || !e.OwnServer() {
		return nil
	}
	zones := &record.Zones{Clients: map[string]string{}, Nodes: map[string]string{}}
	for i, name := range e.ClientNames() {
		zones.Clients[name] = e.Cluster.Zone(nodes[i%len(nodes)])
	}
	for _, node := range e.Cluster.Nodes() {
		zones.Nodes[e.Cluster.Container(node)] = e.Cluster.Zone(node)
	}
	return zones
}

func (s *Session) launchClients(launch launcher) ([]*remote, error) {
	clients := make([]*remote, len(s.ClientNames()))
	var group errgroup.Group
	for i, name := range s.ClientNames() {
		spec := docker.Spec{Network: s.Cluster.Network()}
		if nodes := s.Clients.Nodes; len(nodes) > 0 {
			spec = docker.Spec{Beside: s.Cluster.Container(nodes[i%len(nodes)])}
		}
		spec.Args = []string{"client"}
		group.Go(func() (err error) {
			clients[i], err = launch(name, spec)
			return err
		})
	}
	return clients, group.Wait()
}

// startLoad has the clients send to the Service at an IP address until the session ends.
func (s *Session) startLoad(ctx context.Context, clients []*remote, target string) error {
	load, port := s.Clients.Load, strconv.Itoa(s.backend.port)
	switch {
	case s.OfAPI():
		ca, err := kube.CA(s.host.Kubeconfig(s.Cluster))
		if err != nil {
			return err
		}
		port, load.Path, load.TLS = strconv.Itoa(lab.APIPort), cmp.Or(load.Path, "/readyz"), &agent.TLS{CA: ca, ServerName: "kubernetes"}
	case s.Clients.ByName:
		dns, err := s.conn.Client.ClusterDNS(ctx)
		if err != nil {
			return err
		}
		name := s.serviceName()
		target, load.DNS = name.Name+"."+name.Namespace+".svc.cluster.local", net.JoinHostPort(dns, "53")
	}
	s.clients, load.Address = clients, net.JoinHostPort(target, port)
	for i, client := range clients {
		load.Pooled = s.Clients.Pooled && client.name != record.Newcomer
		// Clients on one node share its ports.
		if load.Ports = agent.SharePorts(0, 1); len(s.Clients.Nodes) > 0 {
			nodes := len(s.Clients.Nodes)
			load.Ports = agent.SharePorts(i/nodes, (len(clients)+nodes-1)/nodes)
		}
		if _, err := client.call(ctx, agent.Call{Load: &load}); err != nil {
			return err
		}
	}
	return nil
}

func (s *Session) tellClients(ctx context.Context, call agent.Call) error {
	for _, client := range s.clients {
		if _, err := client.call(ctx, call); err != nil {
			return err
		}
	}
	return nil
}
