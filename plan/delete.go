package plan

import (
	"context"
	"slices"

	"vlab/schema"
)

// leaves reports whether the stored resource goes away.
func (c *Change) leaves() bool { return c.Prior != nil && (c.Action == Delete || c.New()) }

func leavers(changes []*Change) map[schema.Addr]*Change {
	leaving := map[schema.Addr]*Change{}
	for _, c := range changes {
		if c.leaves() {
			leaving[c.Addr] = c
		}
	}
	return leaving
}

// addDeletes puts the deletions in front of the graph, in the reverse order of the stored
// dependencies.
func (g *graph) addDeletes(changes []*Change, deleteStep func(*Change) *Step) {
	leaving := leavers(changes)
	dependents := map[schema.Addr][]*Change{}
	for _, c := range changes {
		if c.leaves() {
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
	for _, s := range deletes {
		if home := g.down[s.change.Prior.Args.Home()]; home != nil {
			postpone(s, home.steps)
		}
	}
	g.steps = append(deletes, g.steps...)
}

// postpone lets a deletion wait for the steps that mend its home. If these wait for the deletion
// in turn, through something that the home depends on, they go ahead without that: the deletion
// could not succeed at all before them, and what waits for it needs it out of the way.
func postpone(deletion *Step, mending []*Step) {
	for _, s := range mending {
		s.After = slices.DeleteFunc(s.After, func(after *Step) bool {
			return !slices.Contains(mending, after) && slices.Contains(ancestry([]*Step{after}), deletion)
		})
	}
	deletion.After = distinct(slices.Concat(deletion.After, mending))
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
	return &Step{Title: "forget " + addr.String(), Run: nothing}
}

func nothing(context.Context, *Task) error { return nil }
