package daemon

import (
	"fmt"
	"net"
	"net/netip"
	"slices"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"
)

// learntMetric ranks a learnt route behind a connected one to the same prefix, which so stays.
const learntMetric = 1024

// kernel forwards for the router.
type kernel struct {
	// link is the index of the one to the neighbours.
	link int
}

// prepareKernel takes the router's addresses, and has the kernel reject what it has no route for.
func prepareKernel(addresses []netip.Prefix) (k kernel, err error) {
	present, err := netlink.AddrList(nil, netlink.FAMILY_ALL)
	if err != nil {
		return k, fmt.Errorf("list the addresses: %w", err)
	}
	for _, own := range addresses {
		i := slices.IndexFunc(present, func(a netlink.Addr) bool { return a.Contains(own.Addr().AsSlice()) })
		if i < 0 {
			return k, fmt.Errorf("no link is on the subnet %s", own.Masked())
		}
		k.link = present[i].LinkIndex
		if err := netlink.AddrReplace(nil, &netlink.Addr{IPNet: ipNet(own), LinkIndex: k.link, Flags: unix.IFA_F_NODAD}); err != nil {
			return k, fmt.Errorf("take the address %s: %w", own, err)
		}
		// This replaces Docker's default route, which has the family's default metric too.
		everywhere := netip.PrefixFrom(own.Addr(), 0).Masked()
		if err := netlink.RouteReplace(&netlink.Route{Dst: ipNet(everywhere), Type: unix.RTN_UNREACHABLE}); err != nil {
			return k, fmt.Errorf("replace the route to %s: %w", everywhere, err)
		}
	}
	return k, nil
}

// setRoute replaces a route in one step, or removes it if there is no next hop.
func (k kernel) setRoute(to netip.Prefix, nextHops []netip.Addr) error {
	route := &netlink.Route{Dst: ipNet(to), Protocol: unix.RTPROT_BGP, Priority: learntMetric}
	if len(nextHops) == 0 {
		return netlink.RouteDel(route)
	}
	for _, hop := range nextHops {
		info := &netlink.NexthopInfo{LinkIndex: k.link, Gw: hop.AsSlice()}
		if to.Addr().Is4() && hop.Is6() { // RFC 8950
			info.Gw, info.Via = nil, &netlink.Via{AddrFamily: netlink.FAMILY_V6, Addr: hop.AsSlice()}
		}
		route.MultiPath = append(route.MultiPath, info)
	}
	return netlink.RouteReplace(route)
}

func ipNet(p netip.Prefix) *net.IPNet {
	return &net.IPNet{IP: p.Addr().AsSlice(), Mask: net.CIDRMask(p.Bits(), p.Addr().BitLen())}
}
