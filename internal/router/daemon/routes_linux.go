package daemon

import (
	"context"
	"fmt"
	"maps"
	"net/netip"
	"slices"

	"github.com/osrg/gobgp/v4/api"
	"github.com/osrg/gobgp/v4/pkg/apiutil"
	"github.com/osrg/gobgp/v4/pkg/packet/bgp"
)

// routes has the next hops of each prefix, sorted.
type routes map[netip.Prefix][]netip.Addr

// follow hands each change of the best paths to set, until ctx ends or set fails. A route that goes has no next hops.
func (s *speaker) follow(ctx context.Context, set func(to netip.Prefix, nextHops []netip.Addr) error) error {
	for written := (routes{}); ; {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-s.changed:
		}
		best, err := s.best()
		if err != nil {
			return err
		}
		for _, to := range best.changesFrom(written) {
			if err := set(to, best[to]); err != nil {
				return fmt.Errorf("route %s through %s: %w", to, best[to], err)
			}
			s.log.Info("route", "to", to, "via", best[to])
		}
		written = best
	}
}

// changesFrom returns the prefixes whose routes differ, in an order that takes each address straight from its old route
// to its new one: those to set from the narrowest, and then those to remove from the widest.
func (r routes) changesFrom(old routes) []netip.Prefix {
	widestFirst := func(a, b netip.Prefix) int { return a.Bits() - b.Bits() }
	set := slices.DeleteFunc(slices.SortedFunc(maps.Keys(r), widestFirst), func(to netip.Prefix) bool { return slices.Equal(r[to], old[to]) })
	gone := slices.DeleteFunc(slices.SortedFunc(maps.Keys(old), widestFirst), func(to netip.Prefix) bool { return r[to] != nil })
	slices.Reverse(set)
	return append(set, gone...)
}

// best returns a route for each prefix, through all its paths that are as good as the best.
func (s *speaker) best() (routes, error) {
	best := routes{}
	for _, family := range unicast() {
		err := s.server.ListPath(apiutil.ListPathRequest{TableType: api.TableType_TABLE_TYPE_GLOBAL, Family: family}, func(nlri bgp.NLRI, paths []*apiutil.Path) {
			to := nlri.(*bgp.IPAddrPrefix).Prefix.Masked()
			var hops []netip.Addr
			for _, path := range paths {
				if hop := nextHop(path); !s.usable(to, hop) {
					s.log.Warn("ignoring a default route, or a next hop that is no neighbour's address", "to", to, "via", hop, "peer", path.PeerAddress)
				} else if path.Best {
					hops = append(hops, hop)
				}
			}
			if hops != nil {
				slices.SortFunc(hops, netip.Addr.Compare)
				best[to] = slices.Compact(hops)
			}
		})
		if err != nil {
			return nil, fmt.Errorf("list the paths: %w", err)
		}
	}
	return best, nil
}

func nextHop(path *apiutil.Path) netip.Addr {
	for _, attribute := range path.Attrs {
		switch a := attribute.(type) {
		case *bgp.PathAttributeNextHop:
			return a.Value.Unmap()
		case *bgp.PathAttributeMpReachNLRI:
			return a.Nexthop.Unmap()
		}
	}
	return netip.Addr{}
}

// usable reports whether the kernel can forward by a path. A default route would hide the loss of a VIP's own.
func (s *speaker) usable(to netip.Prefix, hop netip.Addr) bool {
	return to.Bits() > 0 && (to.Addr().Is4() || hop.Is6()) && slices.ContainsFunc(s.Addresses, func(own netip.Prefix) bool {
		return own.Contains(hop) && own.Contains(hop.Prev()) && own.Contains(hop.Next()) && hop != own.Addr()
	})
}
