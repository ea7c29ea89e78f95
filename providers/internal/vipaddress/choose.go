package vipaddress

import (
	"fmt"
	"net/netip"

	"vlab/plan"
	"vlab/providers/internal/attr"
)

// belowEnd places a block's default VIP near the end of its range, for Docker allots from the start. Each type of
// block has a place of its own, and a kube_vip also has the one below for the API server.
func belowEnd(r *plan.Resource) int {
	return map[string]int{attr.KubeVIPType: 5, attr.MetalLBType: 7, attr.VIPType: 8}[r.Addr.Type]
}

// onLink returns the user's address if it suits the subnet, and the default if that is invalid.
func onLink(subnet netip.Prefix, written netip.Addr, belowEnd int) (netip.Addr, error) {
	if !written.IsValid() {
		return lastBut(subnet, belowEnd), nil
	}
	least := FirstFree(subnet)
	if written.Less(least) || !written.Less(Last(subnet)) {
		return written, fmt.Errorf("the address %s is not from %s to %s, the part of the cluster's subnet that nodes and clients leave free", written, least, lastBut(subnet, 1))
	}
	return written, nil
}

// routed is [onLink] under BGP. The router would find an address in the subnet by ARP, and hide a lost route.
// The defaults are set aside for documentation, and only the lab's own router has a route to them.
func routed(subnet netip.Prefix, written netip.Addr, belowEnd int) (netip.Addr, error) {
	switch {
	case subnet.Contains(written):
		return written, fmt.Errorf("the address %s is in the cluster's subnet %s, where the router needs no route to find it: choose one outside, or remove the argument", written, subnet)
	case written.IsValid():
		return written, nil
	case subnet.Addr().Is6():
		return lastBut(netip.MustParsePrefix("2001:db8::/120"), belowEnd), nil
	}
	return lastBut(netip.MustParsePrefix("192.0.2.0/24"), belowEnd), nil
}

// FirstFree returns the lowest address that a VIP may have. Those below it are for nodes, clients and the router.
func FirstFree(subnet netip.Prefix) netip.Addr {
	ip := subnet.Masked().Addr()
	for range 1 << min(ip.BitLen()-subnet.Bits()-1, 8) {
		ip = ip.Next()
	}
	return ip
}

// Last returns a subnet's last address.
func Last(subnet netip.Prefix) netip.Addr { return lastBut(subnet, 0) }

// lastBut returns the address that is some way below a subnet's last.
func lastBut(subnet netip.Prefix, n int) netip.Addr {
	bytes := subnet.Addr().AsSlice()
	for bit := subnet.Bits(); bit < 8*len(bytes); bit++ {
		bytes[bit/8] |= 0x80 >> (bit % 8)
	}
	ip, _ := netip.AddrFromSlice(bytes)
	for range n {
		ip = ip.Prev()
	}
	return ip
}

// Second returns the VIP for the API server, beside the first of a block that has two.
func Second(r *plan.Resource, subnet netip.Prefix, first netip.Addr) netip.Addr {
	if second := lastBut(subnet, belowEnd(r)); second != first && subnet.Contains(first) {
		return second
	}
	return first.Prev()
}
