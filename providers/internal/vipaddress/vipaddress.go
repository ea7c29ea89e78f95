// Package vipaddress chooses the addresses of a load balancer's block.
package vipaddress

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"vlab/internal/cluster"
	"vlab/plan"
	"vlab/providers/internal/attr"
	"vlab/providers/internal/peering"
	"vlab/schema"
)

// The arguments.
var (
	Address = schema.String("address", "The VIP. For dual stack, it is the IPv4 VIP. "+
		"Without `bgp`, it must be inside the cluster's subnet, and the default is near the subnet's end. "+
		"With `bgp`, it must be outside that subnet, and the default is in `192.0.2.0/24` or `2001:db8::/120`.").Late().Check(checkAddress)
	IPv6Address = schema.String("ipv6_address", "For dual stack, the IPv6 VIP.").Late().Check(checkAddress)
	family      = schema.Enum("ip_family", "The IP versions that get a VIP. The default is all that the cluster has.",
		string(cluster.IPv4), string(cluster.IPv6), string(cluster.Dual))
	familyInForce = schema.String("ip_family", "The IP versions that have a VIP.")
)

// Args returns the arguments that every load balancer's block has.
func Args() []schema.Field { return []schema.Field{Address, IPv6Address, family} }

// Computed returns what it computes from those.
func Computed() []schema.Field { return []schema.Field{attr.Address, attr.IPv6Address, familyInForce} }

func checkAddress(s string) error {
	if ip, err := netip.ParseAddr(s); err != nil || ip.Is4In6() || ip.Zone() != "" || !ip.IsGlobalUnicast() {
		return fmt.Errorf("%q is not an IP address that a VIP can have", s)
	}
	return nil
}

// FamilyOf returns the families in which a block that has passed [Check] has a VIP.
func FamilyOf(r *plan.Resource) cluster.Family {
	return cmp.Or(cluster.Family(familyInForce.Get(r.Computed)), cluster.IPv4)
}

// argument returns the one that chooses the VIP in one of a block's families.
func argument(r *plan.Resource, f cluster.Family) schema.Attr[string] {
	if f == cluster.IPv6 && FamilyOf(r) == cluster.Dual {
		return IPv6Address
	}
	return Address
}

// Check settles the block's families, and refuses addresses of others.
func Check(r *plan.Resource, in *plan.Lab) (diags hcl.Diagnostics) {
	home := attr.HomeOf(r, in)
	own := cmp.Or(cluster.Family(family.Get(r.Args)), home.Family)
	familyInForce.Set(r.Computed, string(own))
	switch {
	case own != home.Family && home.Family != cluster.Dual:
		return hcl.Diagnostics{r.Args.Errorf(family, "The cluster lacks that family", `%s has only %s. Set its ip_family to %q, or remove this one.`, home.Addr, home.Family, own)}
	case own != cluster.Dual && IPv6Address.IsSet(r.Args):
		return hcl.Diagnostics{r.Args.Errorf(IPv6Address, "No second VIP", "With one family, address is the only VIP. Remove ipv6_address.")}
	}
	for _, f := range own.Each() {
		if ip, err := netip.ParseAddr(argument(r, f).Get(r.Args)); err == nil && ip.Is6() != (f == cluster.IPv6) {
			diags = append(diags, r.Args.Errorf(argument(r, f), "An address of the wrong family", "%s is not in %s.", ip, f))
		}
		for _, other := range in.Residents(home.Addr) {
			if other.Addr != r.Addr && familyInForce.IsSet(other.Computed) && slices.Contains(FamilyOf(other).Each(), f) && sameVIP(r, other, f) {
				return append(diags, r.Args.Errorf(argument(r, f), "Two blocks with one VIP", "%s has the same. Set %s on one of them.", other.Addr, argument(r, f).Name()))
			}
		}
	}
	return diags
}

// sameVIP compares what two blocks ask for in a family, as far as a plan knows that.
func sameVIP(a, b *plan.Resource, f cluster.Family) bool {
	if !argument(a, f).IsSet(a.Args) && !argument(b, f).IsSet(b.Args) {
		return belowEnd(a) == belowEnd(b) && peering.In(a.Args) == peering.In(b.Args)
	}
	ofA, _ := netip.ParseAddr(cmp.Or(argument(a, f).Get(a.Args), computedFor(a, f)[0].Get(a.Computed)))
	ofB, _ := netip.ParseAddr(cmp.Or(argument(b, f).Get(b.Args), computedFor(b, f)[0].Get(b.Computed)))
	return ofA.IsValid() && ofA == ofB
}

// Plan computes the VIPs as far as they are known, and reports whether it has kept the hypothetical ones of the prior block.
func Plan(c *plan.Change) (kept bool, err error) {
	r := c.Planned
	if c.Hypothetical && !c.New() && FamilyOf(r) == FamilyOf(c.Prior) && peering.In(r.Args) == peering.In(c.Prior.Args) && !chosen(r) && !chosen(c.Prior) {
		return true, nil
	}
	attr.IPv6Address.Set(r.Computed, "")
	pending := attr.HomeOf(r, c.Lab).ID == "" || c.Hypothetical
	for _, f := range FamilyOf(r).Each() {
		written, known := argument(r, f).Lookup(r.Args)
		pending = pending || !known && argument(r, f).IsSet(r.Args)
		for _, computed := range computedFor(r, f) {
			if computed.SetUnknown(r.Computed); known {
				computed.Set(r.Computed, netip.MustParseAddr(written).String())
			}
		}
	}
	if pending {
		return false, nil
	}
	return false, Set(r, c.Lab)
}

func chosen(r *plan.Resource) bool { return Address.IsSet(r.Args) || IPv6Address.IsSet(r.Args) }

// computedFor returns the attributes that have the VIP of one of a block's families.
func computedFor(r *plan.Resource, f cluster.Family) (all []schema.Attr[string]) {
	if f == FamilyOf(r).Each()[0] {
		all = append(all, attr.Address)
	}
	if f == cluster.IPv6 {
		all = append(all, attr.IPv6Address)
	}
	return all
}

// Set computes the VIPs, once the cluster and the arguments are known.
func Set(r *plan.Resource, in *plan.Lab) error {
	for _, f := range FamilyOf(r).Each() {
		subnet, err := Subnet(r, f, in)
		if err != nil {
			return err
		}
		choose := onLink
		if peering.In(r.Args) {
			choose = routed
		}
		written, _ := netip.ParseAddr(argument(r, f).Get(r.Args)) // without one, it is invalid
		vip, err := choose(subnet, written, belowEnd(r))
		if err != nil {
			return err
		}
		for _, computed := range computedFor(r, f) {
			computed.Set(r.Computed, vip.String())
		}
	}
	return nil
}

// Subnet returns that of a block's cluster in one family.
func Subnet(r *plan.Resource, f cluster.Family, in *plan.Lab) (netip.Prefix, error) {
	field := attr.Subnet
	if f == cluster.IPv6 {
		field = attr.IPv6Subnet
	}
	subnet, err := netip.ParsePrefix(field.Get(in.Get(r.Args.Home()).Computed))
	if err != nil {
		return subnet, fmt.Errorf("the cluster's subnet: %w", err)
	}
	return subnet, nil
}

// Of returns a block's VIP in each of its families, IPv4 first. One that a plan does not know is invalid.
func Of(r *plan.Resource) (vips []netip.Addr) {
	for _, f := range FamilyOf(r).Each() {
		vip, _ := netip.ParseAddr(computedFor(r, f)[0].Get(r.Computed))
		vips = append(vips, vip)
	}
	return vips
}

// SetHypothetical gives a block the VIPs that it lacks, on a hypothetical cluster.
func SetHypothetical(r *plan.Resource) {
	for _, f := range FamilyOf(r).Each() {
		for _, computed := range computedFor(r, f) {
			vip := lastBut(HypotheticalSubnet(f), belowEnd(r))
			computed.Set(r.Computed, cmp.Or(computed.Get(r.Computed), vip.String()))
		}
	}
}

// HypotheticalSubnet returns one that is set aside for benchmarks, so that nobody takes it for a real cluster's.
func HypotheticalSubnet(f cluster.Family) netip.Prefix {
	if f == cluster.IPv6 {
		return netip.MustParsePrefix("2001:2::/64")
	}
	return netip.MustParsePrefix("198.18.0.0/16")
}
