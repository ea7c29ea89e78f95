package fleet

import (
	"context"
	"maps"
	"net"
	"net/netip"
	"regexp"
	"slices"

	"golang.org/x/sync/errgroup"

	"vlab/internal/agent"
)

// Forget has the nodes drop what their NAT remembers of some connections. That outlasts one which got
// no answer by minutes, and would send a new one from the same port to the same lost replica.
func (f *Fleet) Forget(ctx context.Context, filter ...string) error {
	var group errgroup.Group
	for _, family := range f.e.Cluster.Family.Each() {
		// Without a family, older versions of conntrack take only IPv4.
		forget := agent.Action{Command: append([]string{"conntrack", "--delete", "--family", string(family), "--proto", "tcp"}, filter...)}
		for _, node := range f.e.Cluster.Nodes() {
			group.Go(func() error {
				_, err := f.Try(ctx, node, agent.Call{Run: &forget}) // it also fails if there is none, or the filter is of the other family
				return err
			})
		}
	}
	return group.Wait()
}

// ReplicasInUse returns the addresses to which the nodes have sent the clients' latest connections.
func (f *Fleet) ReplicasInUse(ctx context.Context) (map[string]bool, error) {
	var sources []netip.AddrPort
	for _, client := range f.own() {
		reply, err := client.call(ctx, agent.Call{Ports: true})
		if err != nil {
			return nil, err
		}
		addresses, err := client.addresses(ctx)
		if err != nil {
			return nil, err
		}
		for _, address := range addresses {
			for _, port := range reply.Ports {
				sources = append(sources, netip.AddrPortFrom(address, uint16(port)))
			}
		}
	}
	inUse := map[string]bool{}
	for _, node := range f.e.Cluster.Nodes() {
		for _, target := range f.targets {
			reply, err := f.Call(ctx, node, agent.Call{Read: []string{"conntrack", "--dump", "--proto", "tcp", "--orig-dst", target.Addr().String()}})
			if err != nil {
				return nil, err
			}
			maps.Copy(inUse, translations(reply.Output, sources))
		}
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
