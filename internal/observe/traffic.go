package observe

import (
	"context"
	"maps"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strconv"

	"vlab/internal/agent"
)

// selective reports whether some replicas may get no request, so that a fault on one of those would prove nothing.
func (s *Session) selective() bool { return s.Clients.Pooled || s.backend.selective }

// replicasInUse returns the addresses to which the nodes have sent the clients' latest connections.
func (s *Session) replicasInUse(ctx context.Context) (map[string]bool, error) {
	_, err := watch(ctx, restLimit, func() error {
		_, err := s.live.steady(s.reconnected, s.Clients.Every)
		return err
	})
	if err != nil {
		return nil, err
	}
	var sources []netip.AddrPort
	for _, client := range s.clients[:s.Clients.Count] {
		reply, err := client.call(ctx, agent.Call{Ports: true})
		if err != nil {
			return nil, err
		}
		survey, err := client.call(ctx, agent.Call{Survey: true})
		if err != nil {
			return nil, err
		}
		for _, port := range reply.Ports {
			source, _ := netip.ParseAddrPort(net.JoinHostPort(survey.Survey.IP, strconv.Itoa(port))) // what is none matches nothing
			sources = append(sources, source)
		}
	}
	inUse := map[string]bool{}
	for _, node := range s.nodes {
		reply, err := node.call(ctx, agent.Call{Read: []string{"conntrack", "--dump", "--proto", "tcp", "--orig-dst", s.target}})
		if err != nil {
			return nil, err
		}
		maps.Copy(inUse, translations(reply.Output, sources))
	}
	return inUse, nil
}

// connection matches the client's address and port in a line from conntrack, and the address that answers.
var connection = regexp.MustCompile(`src=(\S+) dst=\S+ sport=(\d+) .*? src=(\S+) `)

// translations returns the addresses that answer the connections from some sources.
func translations(dump string, sources []netip.AddrPort) map[string]bool {
	found := map[string]bool{}
	for _, match := range connection.FindAllStringSubmatch(dump, -1) {
		if source, err := netip.ParseAddrPort(net.JoinHostPort(match[1], match[2])); err == nil && slices.Contains(sources, source) {
			found[match[3]] = true
		}
	}
	return found
}

// reconnect has the clients' next requests start with empty pools.
func (s *Session) reconnect(ctx context.Context) error {
	for _, client := range s.clients {
		reply, err := client.call(ctx, agent.Call{Reconnect: true})
		if err != nil {
			return err
		}
		s.reconnected = reply.Ended
	}
	return nil
}
