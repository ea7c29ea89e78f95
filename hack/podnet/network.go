//go:build linux

package main

import (
	"fmt"
	"net"
	"net/netip"
	"os"
	"strings"

	"github.com/google/renameio/v2"
	"github.com/vishvananda/netlink"
)

const (
	configFile = "/etc/cni/net.d/10-pods.conflist"
	config     = `{"cniVersion": "0.4.0", "name": "pods", "plugins": [
  {"type": "ptp", "ipam": {"type": "host-local", "dataDir": "/run/cni-ipam", "ranges": [%s], "routes": [%s]}},
  {"type": "portmap", "capabilities": {"portMappings": true}}]}
`
)

// subnet is the range of a node's pods in one family, and the address behind which they are.
type subnet struct {
	pods    netip.Prefix
	gateway netip.Addr
}

// network has a node's subnet in each of the cluster's families.
type network []subnet

// networks go by the name of their node.
type networks map[string]network

// apply configures the node's own network, which makes the node Ready, and routes to the others.
func (all networks) apply(self string) error {
	for node, n := range all {
		apply := n.route
		if node == self {
			apply = n.configure
		}
		if err := apply(); err != nil {
			return fmt.Errorf("the pods of %s: %w", node, err)
		}
	}
	return nil
}

func (n network) config() string {
	var ranges, routes []string
	for _, s := range n {
		ranges = append(ranges, fmt.Sprintf(`[{"subnet": %q}]`, s.pods))
		routes = append(routes, fmt.Sprintf(`{"dst": %q}`, netip.PrefixFrom(s.pods.Addr(), 0).Masked()))
	}
	return fmt.Sprintf(config, strings.Join(ranges, ", "), strings.Join(routes, ", "))
}

func (n network) configure() error {
	wanted := n.config()
	if present, _ := os.ReadFile(configFile); string(present) == wanted {
		return nil // containerd would reload it
	}
	return renameio.WriteFile(configFile, []byte(wanted), 0o644)
}

// route fails while the link is down, since the gateway is then out of reach.
func (n network) route() error {
	for _, s := range n {
		pods := net.IPNet{IP: s.pods.Addr().AsSlice(), Mask: net.CIDRMask(s.pods.Bits(), s.pods.Addr().BitLen())}
		if err := netlink.RouteReplace(&netlink.Route{Dst: &pods, Gw: s.gateway.AsSlice()}); err != nil {
			return err
		}
	}
	return nil
}
