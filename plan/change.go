package plan

import (
	"fmt"
	"slices"

	"vlab/internal/phrase"
	"vlab/schema"
)

// Action is what a plan does to a resource.
type Action string

// The actions. Replace is a delete and then a create.
const (
	Keep    Action = ""
	Create  Action = "create"
	Update  Action = "update"
	Replace Action = "replace"
	Delete  Action = "delete"
)

// Change takes one resource from its state to its configuration.
type Change struct {
	Addr   schema.Addr
	Action Action
	Reason string
	// Prior is nil if the state has no such resource, and Planned if the configuration has none.
	Prior, Planned *Resource
	// Diffs lists the arguments that differ, and what a provider added with [Change.Update].
	Diffs []schema.Difference
	// Lab holds the planned resources that come before this one, and PriorLab all of the state's.
	Lab, PriorLab *Lab
	// destroying is set if the resource goes although the configuration may still have it.
	destroying bool
	// Hypothetical is set if the state is one from [Engine.Suppose]. The provider must then ask nothing
	// of the world, and its steps are never run.
	Hypothetical bool
	// varied is set if the world has a [Variation] that Prior lacks.
	varied bool

	// stale is set if the resource may differ from Prior in ways that Diffs cannot show.
	stale bool
	// drifted names what is known to differ, if that is not everything.
	drifted []string
	// checked is what was computed without help from Prior.
	checked *schema.Values

	graph  *graph
	steps  []*Step
	delete *Step
}

// New reports whether the resource will be made from nothing.
func (c *Change) New() bool { return c.Action == Create || c.Action == Replace }

// TouchesMoreThan reports whether anything but the named arguments or blocks must be applied. For a
// resource that is new, unfinished or changed outside vlab, everything must.
func (c *Change) TouchesMoreThan(names ...string) bool {
	other := func(name string) bool { return !slices.Contains(names, name) }
	return c.New() || c.stale || slices.ContainsFunc(c.drifted, other) || slices.ContainsFunc(c.Diffs, func(d schema.Difference) bool {
		return !slices.ContainsFunc(names, d.Setting().In)
	})
}

// SeeksDrift reports whether a provider that looks for drift while it plans should do so now.
func (c *Change) SeeksDrift() bool { return c.Action == Keep && !c.Hypothetical && !c.varied }

// Down reports whether a resource cannot be asked anything until its steps have mended it.
func (c *Change) Down(addr schema.Addr) bool { return c.graph.down[addr] != nil }

// Update makes the change at least an update, and adds differences to show.
func (c *Change) Update(reason string, diffs ...schema.Difference) {
	if c.Action == Keep {
		c.Action, c.Reason = Update, reason
	}
	c.Diffs = append(c.Diffs, diffs...)
}

// Replace makes the change a replacement, unless the resource is new anyway.
func (c *Change) Replace(reason string) {
	if !c.New() {
		c.renew(Replace, reason)
	}
}

func (c *Change) renew(action Action, reason string) {
	c.Action, c.Reason = action, reason
	c.Planned.ID, c.Planned.Computed = "", c.checked
}

// DependOn adds a dependency that no reference shows.
func (c *Change) DependOn(addr schema.Addr) {
	if i, found := slices.BinarySearchFunc(c.Planned.DependsOn, addr, schema.Addr.Compare); !found {
		c.Planned.DependsOn = slices.Insert(c.Planned.DependsOn, i, addr)
	}
}

// Awaits returns the steps after which a [schema.Peer] is ready, and none if the plan keeps it as it is.
func (c *Change) Awaits(peer schema.Addr) []*Step {
	if !c.graph.changed[peer] {
		return nil
	}
	return slices.Clone(c.graph.ends[peer])
}

// Add appends a step of the resource's own, which waits for all that the resource depends on.
// Nil entries in s.After are dropped. The change is stored when all its steps have succeeded.
func (c *Change) Add(s *Step) *Step {
	s.fillDefaults(c.Addr)
	s.After = slices.DeleteFunc(s.After, func(after *Step) bool { return after == nil })
	s.change, c.steps = c, append(c.steps, s)
	return s
}

// Share returns the plan's step with the ID of s, adding s if there is none. A shared step belongs
// to no resource, and waits only for those that it needs.
func (c *Change) Share(s *Step, needs ...schema.Addr) *Step {
	s.fillDefaults(c.Addr)
	return c.graph.share(s, needs)
}

// decide finds the action that the state and the arguments call for.
func (c *Change) decide(drift Drift, forced bool) {
	c.checked = c.Planned.Computed
	if c.Prior == nil {
		c.Action, c.Diffs = Create, schema.Diff(nil, c.Planned.Args)
		return
	}
	c.Planned.ID, c.Planned.Computed = c.Prior.ID, c.checked.Clone()
	c.Planned.Computed.FillUnknown(c.Prior.Computed)
	c.Diffs = schema.Diff(c.Prior.Args, c.Planned.Args)
	c.stale, c.drifted = drift.Repair == Update && drift.Only == nil || c.Prior.Status == Unfinished, drift.Only

	switch fixed := slices.IndexFunc(c.Diffs, schema.Difference.Replaces); {
	case drift.Repair == Create || drift.Repair == Replace:
		c.renew(drift.Repair, drift.Reason)
	case c.Prior.Status == Tainted:
		c.Replace("an earlier apply left it tainted")
	case fixed >= 0:
		c.Replace(describe(c.Diffs[fixed]))
	case forced:
		c.Replace("-replace names it")
	case drift.Repair == Update:
		c.Update(drift.Reason)
	case c.stale:
		c.Update("an earlier apply did not finish it")
	case len(c.Diffs) > 0:
		c.Update(describe(c.Diffs...))
	}
}

// describe names what changed in a few words.
func describe(diffs ...schema.Difference) string {
	if d := diffs[0]; len(diffs) == 1 && d.Old.ID != "" && d.Old.Text == d.New.Text {
		return d.New.Text + " is new"
	}
	const most = 3
	var paths []string
	for _, d := range diffs[:min(len(diffs), most)] {
		paths = append(paths, d.Setting().Path)
	}
	if len(diffs) > most {
		paths = append(paths, fmt.Sprintf("%d more", len(diffs)-most))
	}
	return phrase.And(paths) + " changed"
}
