package plan

import (
	"cmp"
	"slices"
	"time"

	"vlab/schema"
)

// Shard returns the i-th of n shares of the resources, counting from 1. Peers stay together, and so do
// resources whose steps lock the same thing. The shares take about equally long, with all that they
// wait for. For a plan from an empty state, the shares depend on the configuration alone.
func (p *Plan) Shard(addrs []schema.Addr, i, n int) []schema.Addr {
	groups := p.groups(addrs)
	slices.SortStableFunc(groups, func(a, b group) int { return cmp.Compare(b.weight, a.weight) })

	// The longest group goes first, each to the share that has the least so far.
	loads := make([]time.Duration, min(n, len(groups)))
	var share []schema.Addr
	for _, g := range groups {
		least := slices.Index(loads, slices.Min(loads))
		if loads[least] += max(g.weight, 1); least == i-1 {
			share = append(share, g.addrs...)
		}
	}
	slices.SortFunc(share, schema.Addr.Compare)
	return share
}

// group is resources that locks and peers tie together.
type group struct {
	addrs  []schema.Addr
	weight time.Duration
}

// groups returns the groups in order of their first address.
func (p *Plan) groups(addrs []schema.Addr) []group {
	steps := map[schema.Addr][]*Step{}
	for _, c := range p.Changes {
		steps[c.Addr] = append(steps[c.Addr], c.steps...)
	}
	// A resource is tied to all others that use one of the same things: itself, a peer, a definition or a lock.
	uses, users := map[schema.Addr][]schema.Addr{}, map[schema.Addr][]schema.Addr{}
	for _, addr := range addrs {
		args := p.Planned.Get(addr).Args
		uses[addr] = slices.Concat(args.Peers(), args.Definitions(), []schema.Addr{addr})
		for _, s := range steps[addr] {
			if !s.Lock.IsZero() {
				uses[addr] = append(uses[addr], s.Lock)
			}
		}
		for _, used := range uses[addr] {
			users[used] = append(users[used], addr)
		}
	}

	var groups []group
	seen := map[schema.Addr]bool{}
	for _, first := range slices.SortedFunc(slices.Values(addrs), schema.Addr.Compare) {
		var (
			g   group
			own []*Step
		)
		for queue := []schema.Addr{first}; len(queue) > 0; queue = queue[1:] {
			if addr := queue[0]; !seen[addr] {
				seen[addr], g.addrs, own = true, append(g.addrs, addr), append(own, steps[addr]...)
				for _, used := range uses[addr] {
					queue = append(queue, users[used]...)
					delete(users, used)
				}
			}
		}
		for _, s := range ancestry(own) {
			g.weight += s.nominal()
		}
		if g.addrs != nil {
			groups = append(groups, g)
		}
	}
	return groups
}
