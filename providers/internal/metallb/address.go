package metallb

import (
	"fmt"
	"net/netip"
	"slices"

	"vlab/plan"
	"vlab/providers/internal/attr"
	"vlab/providers/internal/peering"
	"vlab/providers/internal/vipaddress"
)

// planAddress computes the VIPs and the holder, as far as they are known.
func planAddress(c *plan.Change) error {
	r := c.Planned
	if _, err := vipaddress.Plan(c); err != nil || c.Hypothetical {
		return err
	}
	if attr.HomeOf(r, c.Lab).ID == "" || slices.Contains(vipaddress.Of(r), netip.Addr{}) {
		if byHash(r) {
			holderInForce.SetUnknown(r.Computed)
		}
		return nil
	}
	return settleHolder(r, c.Lab)
}

// byHash reports whether the holder follows from the user's address.
func byHash(r *plan.Resource) bool {
	return !peering.In(r.Args) && vipaddress.Address.IsSet(r.Args) && !holder.IsSet(r.Args) && len(nodes.Get(r.Args)) > 1
}

// settleHolder makes the holder and the address agree in layer 2 mode, by choosing the one that the user has left open. Taking
// other nodes out of the advertisement would work too, and leave the holder without its standbys.
func settleHolder(r *plan.Resource, in *plan.Lab) error {
	if peering.In(r.Args) {
		return nil
	}
	home, lb := attr.HomeOf(r, in), installOf(r)
	given, winner := lb.Addresses[0], lb.Succession(home)[0]
	if byHash(r) || winner == lb.Holder {
		holderInForce.Set(r.Computed, winner)
		return nil
	}
	subnet, err := vipaddress.Subnet(r, vipaddress.FamilyOf(r).Each()[0], in)
	if err != nil {
		return err
	}
	ip, found := lb.AddressForHolder(home, slices.DeleteFunc(nearEnd(subnet), func(ip netip.Addr) bool { return isTaken(ip, r, in) }))
	switch {
	case !found:
		return fmt.Errorf("MetalLB gives no address near the end of %s to %q. Choose another holder", subnet, lb.Holder)
	case vipaddress.Address.IsSet(r.Args):
		return fmt.Errorf("MetalLB gives %s to %q, not to %q, by a hash of the address and the nodes' names. Remove address or holder, or on this cluster use %s",
			given, winner, lb.Holder, ip)
	}
	if attr.Address.Set(r.Computed, ip.String()); ip.Is6() {
		attr.IPv6Address.Set(r.Computed, ip.String())
	}
	return nil
}

// nearEnd returns the addresses to choose from, downwards. The very last are other blocks' defaults, and even a /24 has
// its upper half free.
func nearEnd(subnet netip.Prefix) (all []netip.Addr) {
	const reserved, free = 16, 128
	for ip := vipaddress.Last(subnet); len(all) < free; ip = ip.Prev() {
		all = append(all, ip)
	}
	return all[reserved:]
}

// isTaken reports whether another block of the cluster has an address.
func isTaken(ip netip.Addr, r *plan.Resource, in *plan.Lab) bool {
	return slices.ContainsFunc(in.Residents(r.Args.Home()), func(other *plan.Resource) bool {
		isVIP := other.Addr.Type == attr.KubeVIPType || other.Addr.Type == attr.VIPType
		return isVIP && slices.Contains(vipaddress.Of(other), ip)
	})
}
