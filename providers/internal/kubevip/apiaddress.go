package kubevip

import (
	"net/netip"
	"slices"

	"vlab/internal/cluster"
	"vlab/plan"
	"vlab/providers/internal/attr"
	"vlab/providers/internal/vipaddress"
	"vlab/schema"
)

func hasIPv6(r *plan.Resource) bool { return vipaddress.FamilyOf(r) != cluster.IPv4 }

// planAddresses computes the VIPs as far as they are known.
func planAddresses(c *plan.Change) error {
	if kept, err := vipaddress.Plan(c); kept || err != nil {
		return err
	}
	r := c.Planned
	attr.APIAddress.Set(r.Computed, "")
	attr.APIIPv6Address.Set(r.Computed, "")
	if !servesAPI(r.Args) {
		return nil
	}
	if attr.APIAddress.SetUnknown(r.Computed); hasIPv6(r) {
		attr.APIIPv6Address.SetUnknown(r.Computed)
	}
	if attr.HomeOf(r, c.Lab).ID == "" || c.Hypothetical || slices.Contains(vipaddress.Of(r), netip.Addr{}) {
		return nil
	}
	return setAddresses(r, c.Lab)
}

// setAddresses computes the VIPs, once the cluster and the arguments are known.
func setAddresses(r *plan.Resource, in *plan.Lab) error {
	if err := vipaddress.Set(r, in); err != nil || !servesAPI(r.Args) {
		return err
	}
	vips := vipaddress.Of(r)
	for i, f := range vipaddress.FamilyOf(r).Each() {
		subnet, err := vipaddress.Subnet(r, f, in)
		if err != nil {
			return err
		}
		if servesServices(r.Args) {
			vips[i] = vipaddress.Second(r, subnet, vips[i])
		}
		if f == cluster.IPv6 {
			attr.APIIPv6Address.Set(r.Computed, vips[i].String())
		}
	}
	attr.APIAddress.Set(r.Computed, vips[0].String())
	return nil
}

// apiAddresses returns the API server's VIP in each family, if it has any. One that a plan does not know is invalid.
func apiAddresses(r *plan.Resource) (vips []netip.Addr) {
	switch vipMode.Get(r.Args) {
	case controlPlaneMode:
		return vipaddress.Of(r)
	case bothModes:
		for _, computed := range []schema.Attr[string]{attr.APIAddress, attr.APIIPv6Address}[:len(vipaddress.FamilyOf(r).Each())] {
			vip, _ := netip.ParseAddr(computed.Get(r.Computed))
			vips = append(vips, vip)
		}
	}
	return vips
}
