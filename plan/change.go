package plan

import (
	"slices"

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
	// Lab holds the planned resources that come before this one.
	Lab *Lab
	// Destroying is set if the whole lab goes.
	Destroying bool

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
