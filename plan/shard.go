package plan

import (
	"cmp"
	"slices"
	"time"

	"vlab/schema"
)

// Shard returns the i-th of n shares of the resources, counting from 1. Resources whose steps lock
// the same thing stay together, and the shares take about equally long, with all that they wait
// for. For a plan from an empty state, the shares depend on the configuration alone.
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

// group is resources that locks tie together.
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
	users := map[schema.Addr][]schema.Addr{}
	for _, addr := range addrs {
		for _, s := range steps[addr] {
			if !s.Lock.IsZero() {
				users[s.Lock] = append(users[s.Lock], addr)
			}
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
				for _, s := range steps[addr] {
					queue = append(queue, users[s.Lock]...)
					delete(users, s.Lock)
				}
			}
		}
		for _, s := range ancestry(own) {
			g.weight += s.Estimate
		}
		if g.addrs != nil {
			groups = append(groups, g)
		}
	}
	return groups
}
