package providers

import (
	"vlab/internal/cluster"
	"vlab/plan"
	"vlab/providers/internal/attr"
	"vlab/providers/internal/vipaddress"
)

// setHypotheticalAddresses gives a resource those that only Docker could tell. Arguments that are computed from an address can
// only be compared if there is one.
func setHypotheticalAddresses(r *plan.Resource) {
	v4, v6 := vipaddress.HypotheticalSubnet(cluster.IPv4), vipaddress.HypotheticalSubnet(cluster.IPv6)
	switch r.Addr.Type {
	case attr.ClusterType:
		family := attr.ClusterOf(r).Family
		attr.Subnet.Set(r.Computed, vipaddress.HypotheticalSubnet(family.Each()[0]).String())
		if attr.IPv6Subnet.Set(r.Computed, ""); family != cluster.IPv4 {
			attr.IPv6Subnet.Set(r.Computed, v6.String())
		}
	case attr.RouterType:
		if _, known := attr.RouterIPv6Address.Lookup(r.Computed); !known {
			attr.RouterIPv6Address.Set(r.Computed, v6.Addr().Next().String())
		}
		attr.RouterAddress.Set(r.Computed, v4.Addr().Next().String())
	case attr.KubeVIPType:
		vipaddress.SetHypothetical(r)
		if _, known := attr.APIAddress.Lookup(r.Computed); !known {
			attr.APIAddress.Set(r.Computed, vipaddress.Of(r)[0].Prev().String())
		}
		if _, known := attr.APIIPv6Address.Lookup(r.Computed); !known && vipaddress.FamilyOf(r) != cluster.IPv4 {
			attr.APIIPv6Address.Set(r.Computed, v6.Addr().Next().Next().String())
		}
	case attr.MetalLBType, attr.VIPType:
		vipaddress.SetHypothetical(r)
	}
}
