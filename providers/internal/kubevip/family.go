package kubevip

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"vlab/internal/cluster"
	"vlab/plan"
	"vlab/providers/internal/peering"
	"vlab/providers/internal/vipaddress"
)

// The prefix length of a VIP on its interface. Before v0.9.0, maskVariable is appended to the address, and so has the slash.
const maskVariable, oldMaskVariable = "vip_subnet", "vip_cidr"

// checkFamily refuses a VIP in a family that the release cannot serve, and a lab that lacks the source's IPv6.
func (s *source) checkFamily(r *plan.Resource) error {
	isIPv6 := func(text string) bool {
		address, _ := netip.ParseAddr(strings.TrimSpace(text)) // it may be a name
		return address.Is6()
	}
	written := strings.Split(cmp.Or(s.settings.get("address").text, s.settings.get("vip_address").text), ",")
	switch release := s.settings.release; {
	case servesAPI(r.Args) && !hasIPv6(r) && slices.ContainsFunc(written, isIPv6):
		return errors.New(`its VIP is an IPv6 address, and the block has only IPv4. Give the cluster and the block the ip_family "ipv6" or "dual"`)
	case vipaddress.FamilyOf(r) == cluster.Dual && !release.DualStack:
		return fmt.Errorf(`the release %s has one address for each VIP, and both families take v0.7.0. Set ip_family = "ipv4" or "ipv6" in the block`, release.Version)
	case peering.In(r.Args) && hasIPv6(r) && !release.IPv6Peers:
		return fmt.Errorf("the release %s cannot read an IPv6 address in %s, which takes v0.5.8", release.Version, peersVariable)
	}
	return nil
}

// fitMasks replaces a prefix length that was written for another family by that of a single host.
func (in *install) fitMasks(vip resource) {
	release, name := in.settings.release, maskVariable
	if release.Reads(oldMaskVariable) {
		if name = oldMaskVariable; !suits(strings.TrimPrefix(in.settings.get(maskVariable).text, "/"), vip.Family, true) {
			in.override(maskVariable, "")
		}
	}
	// Only ARP mode puts the old variable on an interface. Elsewhere it must merely parse, as 32 does in both families.
	perFamily := release.MaskPerFamily && (vip.BGP == nil || name == maskVariable)
	switch written := in.settings.get(name).text; {
	case vip.BGP != nil && !perFamily && (written == "" && !from.IsSet(vip.Args) || !suits(written, vip.Family, false)):
		in.override(name, "32")
	case !suits(written, vip.Family, perFamily && servesAPI(vip.Args)):
		host := map[cluster.Family]string{cluster.IPv4: "32", cluster.IPv6: "128", cluster.Dual: "32,128"}
		in.override(name, host[vip.Family])
	}
}

// suits reports whether kube-vip can use one prefix length, or a pair, for VIPs in some families. Unless the last is
// forIPv6, kube-vip gives a Service in IPv6 a length of its own.
func suits(masks string, family cluster.Family, forIPv6 bool) bool {
	lengths := strings.Split(masks, ",")
	first, _ := strconv.Atoi(lengths[0]) // it may be empty, or auto
	last, err := strconv.Atoi(lengths[len(lengths)-1])
	return (family == cluster.IPv6 || first <= 32) && (family == cluster.IPv4 || !forIPv6 || err != nil || last > 32)
}
