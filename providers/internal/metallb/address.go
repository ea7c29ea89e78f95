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
	return seat(r, c.Lab)
}

// byHash reports whether the holder follows from the user's address.
func byHash(r *plan.Resource) bool {
	return !peering.In(r.Args) && vipaddress.Address.IsSet(r.Args) && !holder.IsSet(r.Args) && len(nodes.Get(r.Args)) > 1
}

// seat makes the holder and the address agree in layer 2 mode, by choosing the one that the user has left open. Taking
// other nodes out of the advertisement would work too, and leave the holder without its standbys.
func seat(r *plan.Resource, in *plan.Lab) error {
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
	// The last few are other blocks' defaults, and the upper half of a /24 is free.
	const reserved, free = 16, 127
	ip := vipaddress.Last(subnet)
	for below := range free {
		if lb.Addresses[0], ip = ip, ip.Prev(); below < reserved || isTaken(lb.Addresses[0], r, in) || lb.Succession(home)[0] != lb.Holder {
			continue
		}
		if vipaddress.Address.IsSet(r.Args) {
			return fmt.Errorf("MetalLB gives %s to %q, not to %q, by a hash of the address and the nodes' names. Remove address or holder, or on this cluster use %s",
				given, winner, lb.Holder, lb.Addresses[0])
		}
		if attr.Address.Set(r.Computed, lb.Addresses[0].String()); given.Is6() {
			attr.IPv6Address.Set(r.Computed, lb.Addresses[0].String())
		}
		return nil
	}
	return fmt.Errorf("MetalLB gives no address near the end of %s to %q. Choose another holder", subnet, lb.Holder)
}

// isTaken reports whether another block of the cluster has an address.
func isTaken(ip netip.Addr, r *plan.Resource, in *plan.Lab) bool {
	return slices.ContainsFunc(in.Residents(r.Args.Home()), func(other *plan.Resource) bool {
		isVIP := other.Addr.Type == attr.KubeVIPType || other.Addr.Type == attr.VIPType
		return isVIP && slices.Contains(vipaddress.Of(other), ip)
	})
}
