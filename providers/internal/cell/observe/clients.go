package observe

import (
	"context"
	"net"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"vlab/internal/probe"
	"vlab/providers/internal/docker"
	"vlab/providers/internal/kube"
)

// Clients is the load.
type Clients struct {
	Count          int
	Every, Timeout time.Duration
	// Nodes take the clients in turn. Without nodes, the clients are outside the cluster.
	Nodes []string
}

func (s *Session) clientNames() []string {
	names := make([]string, s.Clients.Count)
	for i := range names {
		names[i] = "client" + strconv.Itoa(i+1)
	}
	return names
}

func (s *Session) launchClients(launch launcher) ([]*agent, error) {
	clients := make([]*agent, s.Clients.Count)
	var group errgroup.Group
	for i, name := range s.clientNames() {
		spec := docker.Spec{Network: s.Cluster.Network()}
		if nodes := s.Clients.Nodes; len(nodes) > 0 {
			spec = docker.Spec{Beside: s.Cluster.Container(nodes[i%len(nodes)])}
		}
		group.Go(func() (err error) {
			clients[i], err = launch(name, spec)
			return err
		})
	}
	return clients, group.Wait()
}

// startLoad has the clients send to an IP address until the session ends.
func (s *Session) startLoad(ctx context.Context, clients []*agent, target string) error {
	load := &probe.Load{Protocol: probe.HTTP, Address: net.JoinHostPort(target, strconv.Itoa(servicePort)), Every: s.Clients.Every, Timeout: s.Clients.Timeout}
	if s.ofAPIServer() {
		ca, err := kube.CA(s.host.Kubeconfig(s.Cluster))
		if err != nil {
			return err
		}
		load.Address, load.Path, load.TLS = net.JoinHostPort(target, "6443"), "/readyz", &probe.TLS{CA: ca, ServerName: "kubernetes"}
	}
	for _, client := range clients {
		if _, err := client.call(ctx, probe.Call{Load: load}); err != nil {
			return err
		}
	}
	return nil
}
