package plan

import (
	"context"
	"slices"

	"vlab/schema"
)

// graph collects the steps of a plan, each after those that it waits for.
type graph struct {
	steps  []*Step
	shared map[string]*Step
	// ends has, for each planned resource, the steps after which it is ready.
	ends map[schema.Addr][]*Step
}

func newGraph() *graph {
	return &graph{shared: map[string]*Step{}, ends: map[schema.Addr][]*Step{}}
}

func (g *graph) share(s *Step, needs []schema.Addr) *Step {
	if existing, ok := g.shared[s.ID]; ok {
		return existing
	}
	s.After = append(s.After, g.endsOf(needs)...)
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
	for _, s := range c.steps {
		if !slices.ContainsFunc(c.steps, func(other *Step) bool { return slices.Contains(other.After, s) }) {
			g.ends[c.Addr] = append(g.ends[c.Addr], s)
		}
	}
	g.steps = append(g.steps, c.steps...)
}

// roots returns the change's steps that wait for no other of its own.
func (c *Change) roots() []*Step {
	return slices.DeleteFunc(slices.Clone(c.steps), func(s *Step) bool {
		return slices.ContainsFunc(s.After, func(after *Step) bool { return slices.Contains(c.steps, after) })
	})
}

// leaves reports whether the stored resource goes away.
func (c *Change) leaves() bool { return c.Prior != nil && (c.Action == Delete || c.New()) }

// addDeletes puts the deletions in front of the graph, in the reverse order of the stored
// dependencies. They wait only for each other, so they cannot close a cycle.
func (g *graph) addDeletes(changes []*Change, deleteStep func(*Change) *Step) {
	leaving := map[schema.Addr]*Change{}
	dependents := map[schema.Addr][]*Change{}
	for _, c := range changes {
		if c.leaves() {
			leaving[c.Addr] = c
			for _, addr := range c.Prior.DependsOn {
				dependents[addr] = append(dependents[addr], c)
			}
		}
	}

	var deletes []*Step
	gone := map[*Change][]*Step{} // the steps after which a resource and its dependents are gone
	var visit func(*Change) []*Step
	visit = func(c *Change) []*Step {
		if steps, seen := gone[c]; seen {
			return steps
		}
		gone[c] = nil // stored dependencies from different applies can form a cycle
		var after []*Step
		for _, dependent := range dependents[c.Addr] {
			after = append(after, visit(dependent)...)
		}
		gone[c] = distinct(after)
		if home := leaving[c.Prior.Args.Home()]; home != nil {
			return gone[c] // it goes with its home
		}
		if c.delete = deleteStep(c); c.delete != nil {
			c.delete.Kind, c.delete.change, c.delete.After = DeleteStep, c, gone[c]
			c.delete.fillDefaults(c.Addr)
			gone[c], deletes = []*Step{c.delete}, append(deletes, c.delete)
		}
		return gone[c]
	}
	for _, c := range changes {
		if c.leaves() {
			visit(c)
		}
	}
	makeRoom(changes, leaving)
	g.steps = append(deletes, g.steps...)
}

// makeRoom lets steps wait for the deletions that could be in their way: the resource's own, those
// inside what it depends on, and for a creation those of its type, which it may be a renaming of.
func makeRoom(changes []*Change, leaving map[schema.Addr]*Change) {
	inHome, ofType := map[schema.Addr][]*Step{}, map[string][]*Step{}
	for _, c := range changes {
		if c.delete == nil {
			continue
		}
		if home := c.Prior.Args.Home(); !home.IsZero() {
			inHome[home] = append(inHome[home], c.delete)
		} else if c.Action == Delete {
			ofType[c.Addr.Type] = append(ofType[c.Addr.Type], c.delete)
		}
	}
	for _, c := range changes {
		for _, s := range c.roots() {
			if own := c.removal(leaving); own != nil {
				s.After = append(s.After, own)
			}
			for _, addr := range c.Planned.DependsOn {
				s.After = append(s.After, inHome[addr]...)
			}
			if s.Kind == CreateStep {
				s.After = append(s.After, ofType[c.Addr.Type]...)
			}
			s.After = distinct(s.After)
		}
	}
}

// removal returns the step that removes the stored resource, which may be its home's.
func (c *Change) removal(leaving map[schema.Addr]*Change) *Step {
	if c.delete != nil || c.Prior == nil {
		return c.delete
	}
	if home := leaving[c.Prior.Args.Home()]; home != nil {
		return home.removal(leaving)
	}
	return nil
}

// forget is the delete step of a resource that exists only in the state.
func forget(addr schema.Addr) *Step {
	return &Step{Title: "forget " + addr.String(), Run: func(context.Context, *Task) error { return nil }}
}

func distinct(steps []*Step) []*Step {
	seen := make(map[*Step]bool, len(steps))
	return slices.DeleteFunc(steps, func(s *Step) bool {
		repeat := seen[s]
		seen[s] = true
		return repeat
	})
}
