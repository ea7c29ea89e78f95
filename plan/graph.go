package plan

import (
	"slices"

	"vlab/schema"
)

// graph collects the steps of a plan, each after those that it waits for.
type graph struct {
	steps  []*Step
	shared map[string]*Step
	// ends has, for each planned resource, the steps after which it is ready.
	ends map[schema.Addr][]*Step
	// changed has the planned resources that have steps of their own.
	changed map[schema.Addr]bool
	// down has the resources that their steps must mend before anything in them can be reached.
	down map[schema.Addr]*Change
}

func newGraph() *graph {
	return &graph{
		shared: map[string]*Step{}, ends: map[schema.Addr][]*Step{}, changed: map[schema.Addr]bool{}, down: map[schema.Addr]*Change{},
	}
}

func (g *graph) share(s *Step, needs []schema.Addr) *Step {
	if existing, ok := g.shared[s.ID]; ok {
		return existing
	}
	s.After, s.needs = append(s.After, g.endsOf(needs)...), needs
	g.shared[s.ID], g.steps = s, append(g.steps, s)
	return s
}

func (g *graph) endsOf(addrs []schema.Addr) []*Step {
	var ends []*Step
	for _, addr := range addrs {
		ends = append(ends, g.ends[addr]...)
	}
	return distinct(ends)
}

// add links the steps that a provider gave a change to those of its dependencies.
func (g *graph) add(c *Change) {
	needed := g.endsOf(c.Planned.DependsOn)
	if len(c.steps) == 0 {
		g.ends[c.Addr] = needed
		return
	}
	for _, s := range c.roots() {
		s.After = distinct(append(s.After, needed...))
	}
	awaited := map[*Step]bool{}
	for _, s := range c.steps {
		for _, after := range s.After {
			if after.change == c {
				awaited[after] = true
			}
		}
	}
	for _, s := range c.steps {
		if !awaited[s] {
			g.ends[c.Addr] = append(g.ends[c.Addr], s)
		}
	}
	g.steps, g.changed[c.Addr] = append(g.steps, c.steps...), true
}

// spendLast has each step that spends a resource wait for the others that lock it.
func (g *graph) spendLast() {
	byLock := map[schema.Addr][]*Step{}
	for _, s := range g.steps {
		byLock[s.Lock] = append(byLock[s.Lock], s)
	}
	for _, spender := range g.steps {
		if !spender.Destructive {
			continue
		}
		for _, s := range byLock[spender.Lock] {
			if !slices.Contains(ancestry([]*Step{s}), spender) {
				spender.Finally = append(spender.Finally, s)
			}
		}
	}
}

// roots returns the change's steps that wait for no other of its own.
func (c *Change) roots() []*Step {
	return slices.DeleteFunc(slices.Clone(c.steps), func(s *Step) bool {
		return slices.ContainsFunc(s.After, func(after *Step) bool { return after.change == c && after != c.delete })
	})
}

// ancestry returns the steps and all that they wait for, each after those that it waits for.
func ancestry(steps []*Step) []*Step {
	var order []*Step
	seen := map[*Step]bool{}
	var visit func([]*Step)
	visit = func(steps []*Step) {
		for _, s := range steps {
			if !seen[s] {
				seen[s] = true
				visit(s.After)
				visit(s.Finally)
				order = append(order, s)
			}
		}
	}
	visit(steps)
	return order
}

func distinct(steps []*Step) []*Step {
	seen := make(map[*Step]bool, len(steps))
	return slices.DeleteFunc(steps, func(s *Step) bool {
		repeat := seen[s]
		seen[s] = true
		return repeat
	})
}
