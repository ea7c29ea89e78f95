package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"vlab/internal/phrase"
	"vlab/schema"
)

// narrow keeps the changes to the targets, and those that cannot be left out with them: to what
// they need, the deletions inside that, and the deletions of what depends on something that goes.
func narrow(all []*Change, targets []schema.Addr) ([]*Change, error) {
	pulls := map[schema.Addr][]schema.Addr{}
	for _, c := range all {
		pulls[c.Addr] = append(pulls[c.Addr], c.needs()...)
	}
	leaving := leavers(all)
	for addr, c := range leaving {
		home := c.Prior.Args.Home()
		if !home.IsZero() && !c.destroying {
			pulls[addr] = append(pulls[addr], home) // which may have to be mended, or be gone
		}
		if leaving[home] != nil || c.Planned == nil || c.Planned.Args.Home() != home {
			pulls[home] = append(pulls[home], addr)
		}
		for _, needed := range c.Prior.DependsOn {
			if c.Action == Delete && leaving[needed] != nil {
				pulls[needed] = append(pulls[needed], addr)
			}
		}
	}

	wanted := map[schema.Addr]bool{}
	var want func(schema.Addr)
	want = func(addr schema.Addr) {
		if !wanted[addr] && !addr.IsZero() {
			wanted[addr] = true
			for _, next := range pulls[addr] {
				want(next)
			}
		}
	}
	for _, target := range targets {
		// A block's address may be that of a resource too, if it has just gained or lost its instances.
		if _, exact := pulls[target]; exact && strings.HasSuffix(target.String(), "]") {
			want(target)
			continue
		}
		if !slices.ContainsFunc(all, func(c *Change) bool { return target.Covers(c.Addr) }) {
			var names []string
			for _, c := range all {
				names = append(names, c.Addr.String())
			}
			return nil, fmt.Errorf("there is no %s.%s", target, phrase.Suggest(target.String(), names))
		}
		for _, c := range all {
			if target.Covers(c.Addr) {
				want(c.Addr)
			}
		}
	}
	return slices.DeleteFunc(all, func(c *Change) bool { return !wanted[c.Addr] }), nil
}

// needs returns the resources that the change reads or waits for, itself or through a shared step.
func (c *Change) needs() []schema.Addr {
	if c.Planned == nil {
		return nil
	}
	needs := slices.Concat(c.Planned.DependsOn, c.Planned.Args.Peers())
	for _, s := range c.steps {
		for _, after := range s.After {
			needs = append(needs, after.needs...)
		}
	}
	return needs
}

// WithPeers returns planned resources, their peers and the peers of those, in order of address.
func (p *Plan) WithPeers(addrs []schema.Addr) []schema.Addr {
	seen := map[schema.Addr]bool{}
	for queue := slices.Clone(addrs); len(queue) > 0; queue = queue[1:] {
		if addr := queue[0]; !seen[addr] {
			seen[addr], queue = true, append(queue, p.Planned.Get(addr).Args.Peers()...)
		}
	}
	return slices.SortedFunc(maps.Keys(seen), schema.Addr.Compare)
}

// keep drops the steps that the changes do not need.
func (g *graph) keep(changes []*Change) {
	var own []*Step
	for _, c := range changes {
		own = append(own, c.steps...)
	}
	g.steps = ancestry(own)
}
