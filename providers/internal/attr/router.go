package attr

import (
	"math"
	"net/netip"
	"slices"

	"vlab/internal/cluster"
	"vlab/plan"
	"vlab/schema"
)

// What others read of a router.
var (
	ASN               = schema.Int("asn", "The router's AS number.", 1, math.MaxUint32-1).Default(64512).Replaces()
	RouterAddress     = schema.String("address", "The router's address on the cluster's network. For dual stack, it is the IPv4 address.")
	RouterIPv6Address = schema.String("ipv6_address", "The router's IPv6 address on the cluster's network, or empty if it has none.")
)

// RouterOf returns the router of a router block, as far as it is known now.
func RouterOf(r *plan.Resource) *cluster.Router {
	router := &cluster.Router{ASN: uint32(ASN.Get(r.Args))}
	for _, text := range slices.Compact([]string{RouterAddress.Get(r.Computed), RouterIPv6Address.Get(r.Computed)}) {
		if ip, err := netip.ParseAddr(text); err == nil {
			router.Addresses = append(router.Addresses, ip)
		}
	}
	return router
}

// RouterIn returns the router of a cluster, or nil.
func RouterIn(home schema.Addr, in *plan.Lab) *cluster.Router {
	if routers := in.ResidentsOfType(home, RouterType); routers != nil {
		return RouterOf(routers[0])
	}
	return nil
}
