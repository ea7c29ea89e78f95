package fleet

import (
	"context"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"vlab/internal/agent"
	"vlab/internal/cluster"
	"vlab/internal/experiment"
)

// ForgetUnanswered has the nodes drop what their NAT remembers of handshakes that got no answer, and of the clients' flows in
// UDP. That lasts for minutes, and would send a new connection from the same port to the same lost replica.
func (f *Fleet) ForgetUnanswered(ctx context.Context) error {
	if err := f.forget(ctx, f.e.Cluster.Family, "--proto", "tcp", "--state", "SYN_SENT"); err != nil || !f.e.Clients.Any(experiment.Group.Datagrams) {
		return err
	}
	return f.forgetEach(ctx, "--proto", "udp")
}

// forgetEach drops the entries that match, of those for the addresses that clients ask.
func (f *Fleet) forgetEach(ctx context.Context, filter ...string) error {
	for _, address := range f.addresses {
		family := cluster.IPv4
		if address.Is6() {
			family = cluster.IPv6
		}
		if err := f.forget(ctx, family, append([]string{"--orig-dst", address.String()}, filter...)...); err != nil {
			return err
		}
	}
	return nil
}

func (f *Fleet) forget(ctx context.Context, families cluster.Family, filter ...string) error {
	var group errgroup.Group
	for _, family := range families.Each() {
		// Without a family, older versions of conntrack take only IPv4.
		forget := agent.Action{Command: append([]string{"conntrack", "--delete", "--family", string(family)}, filter...)}
		for _, node := range f.e.Cluster.Nodes() {
			group.Go(func() error {
				_, err := f.Try(ctx, node, agent.Call{Run: &forget}) // it also fails if there is none
				return err
			})
		}
	}
	return group.Wait()
}

// ReplicasInUse returns, for each group, the addresses to which the nodes have sent its own clients' latest connections.
func (f *Fleet) ReplicasInUse(ctx context.Context, groups experiment.Clients) ([]map[string]bool, error) {
	sources := make([][]netip.AddrPort, len(groups))
	for i, g := range groups {
		for _, c := range f.of(g.Name) {
			own, err := c.sources(ctx)
			if err != nil {
				return nil, err
			}
			sources[i] = append(sources[i], own...)
		}
	}
	var dump strings.Builder
	for _, node := range f.e.Cluster.Nodes() {
		for _, address := range f.addresses {
			reply, err := f.Call(ctx, node, agent.Call{Read: []string{"conntrack", "--dump", "--orig-dst", address.String()}})
			if err != nil {
				return nil, err
			}
			dump.WriteString(reply.Output)
		}
	}
	inUse := make([]map[string]bool, len(groups))
	for i := range groups {
		inUse[i] = translations(dump.String(), sources[i])
	}
	return inUse, nil
}

// sources returns where a client's latest connections may have come from.
func (c *client) sources(ctx context.Context) (all []netip.AddrPort, err error) {
	reply, err := c.call(ctx, agent.Call{Ports: true})
	if err != nil {
		return nil, err
	}
	addresses, err := c.addresses(ctx)
	for _, address := range addresses {
		for _, port := range reply.Ports {
			all = append(all, netip.AddrPortFrom(address, uint16(port)))
		}
	}
	return all, err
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
