package session

import (
	"context"
	"net/netip"

	"vlab/internal/agent"
	"vlab/internal/experiment"
	"vlab/internal/run"
)

// taps implements [run.Taps].
type taps struct{ s *session }

func newTaps(s *session) run.Taps {
	if !s.e.Capture {
		return nil
	}
	return taps{s}
}

// Start leaves the clients on a node to that node's agent. They share its network, or have no right to capture in their pods.
func (t taps) Start(ctx context.Context, see func(string, []agent.Packet)) error {
	onNodes := map[string]agent.Capture{}
	for _, c := range t.s.e.EachClient() {
		if c.Node != "" && !c.Group.InPods() {
			onNodes[c.Node] = agent.Capture{Ports: append(onNodes[c.Node].Ports, t.serverPorts(c.Group)...)}
		}
	}
	for i, c := range podClients(t.s.e) {
		wanted := onNodes[c.Node]
		for _, address := range t.s.clients[i].Status.PodIPs {
			if ip, err := netip.ParseAddr(address.IP); err == nil {
				wanted.Pods = append(wanted.Pods, ip)
			}
		}
		onNodes[c.Node] = wanted
	}
	return t.s.agents.StartCapture(ctx, onNodes, see)
}

// serverPorts returns those by which a node knows its clients' packets. When they reach a link, kube-proxy's NAT has given
// them a replica's port, and a source port at random.
func (t taps) serverPorts(g experiment.Group) []uint16 {
	ports := []uint16{uint16(t.s.workload.ServicePort(g.Port))}
	if !t.s.e.Workload.None {
		ports = append(ports, uint16(t.s.workload.TargetPort(g.Port)))
	}
	if g.ByName {
		ports = append(ports, dnsPort)
	}
	return ports
}

func (t taps) Stop(ctx context.Context) (dropped int, interrupted []string) {
	return t.s.agents.StopCapture(ctx)
}
