package plan

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"vlab/internal/phrase"
	"vlab/schema"
)

// Plan is the way from a state to a configuration.
type Plan struct {
	// Changes lists what is not kept as it is: deletions, then the rest in order of evaluation.
	Changes []*Change
	// Steps has each step after those that it waits for.
	Steps []*Step
	// Outputs lists the outputs that change, by name.
	Outputs []OutputChange
	// Prior holds the resources before the plan, and Planned those after it.
	Prior, Planned *Lab

	state  *State
	config *schema.Config // nil when destroying
	vars   schema.Variables
	kept   []*Resource
}

// OutputChange is an output that is added, changed or removed. The missing side is [cty.NilVal].
type OutputChange struct {
	Name     string
	Old, New cty.Value
}

// Empty reports whether the plan changes nothing.
func (p *Plan) Empty() bool { return len(p.Changes) == 0 && len(p.Outputs) == 0 }

// Request is what to plan.
type Request struct {
	Config    *schema.Config
	Variables schema.Variables
	State     *State
	// Replace lists instances, or whole blocks, to replace even if they have not changed.
	Replace []schema.Addr
}

// Validate checks a lab as far as that needs neither a state nor a value for every variable.
func (e *Engine) Validate(config *schema.Config, vars schema.Variables) hcl.Diagnostics {
	lab := newLab()
	_, diags := config.Walk(vars, func(inst *schema.Instance) hcl.Diagnostics {
		r, diags := e.check(inst, lab)
		if !diags.HasErrors() {
			lab.put(r)
		}
		return diags
	})
	return diags
}

func (e *Engine) check(inst *schema.Instance, lab *Lab) (*Resource, hcl.Diagnostics) {
	r := &Resource{Addr: inst.Addr, Status: Ready, Args: inst.Args, Computed: inst.Computed, DependsOn: inst.DependsOn}
	return r, e.providers[r.Addr.Type].Check(r, lab)
}

// Plan refreshes the state and returns what would bring it to the configuration. It changes
// nothing. The plan is nil if there are errors.
func (e *Engine) Plan(ctx context.Context, req Request) (*Plan, hcl.Diagnostics) {
	if diags := req.Variables.Unset(); diags.HasErrors() {
		return nil, append(diags, e.Validate(req.Config, req.Variables)...)
	}
	drifts, err := e.refresh(ctx, req.State.Lab)
	if err != nil {
		return nil, append(e.Validate(req.Config, req.Variables), diagnostic("Cannot refresh the state", err))
	}
	p := &Plan{Prior: req.State.Lab.clone(), Planned: newLab(), state: req.State, config: req.Config, vars: req.Variables}
	g := newGraph()
	outputs, diags := req.Config.Walk(req.Variables, func(inst *schema.Instance) hcl.Diagnostics {
		r, diags := e.check(inst, p.Planned)
		if diags.HasErrors() {
			return diags
		}
		c := &Change{Addr: r.Addr, Prior: p.Prior.Get(r.Addr), Planned: r, Lab: p.Planned, graph: g}
		c.decide(drifts[r.Addr], slices.ContainsFunc(req.Replace, func(a schema.Addr) bool { return a.Covers(r.Addr) }))
		if err := e.providers[r.Addr.Type].Plan(ctx, c); err != nil {
			return append(diags, r.Args.Errorf(nil, "Cannot plan "+r.Addr.String(), "%s", phrase.Sentence(err)))
		}
		p.add(c)
		inst.ID, inst.Computed = r.ID, r.Computed
		return diags
	})
	if diags.HasErrors() {
		return nil, diags
	}
	for _, addr := range req.Replace {
		if !slices.ContainsFunc(p.Changes, func(c *Change) bool { return addr.Covers(c.Addr) }) {
			return nil, append(diags, diagnostic("Nothing to replace", fmt.Errorf("the lab has no %s", addr)))
		}
	}
	e.finish(p, g, outputs)
	return p, diags
}

// Destroy returns the plan that deletes everything in the state. It needs no configuration.
func (e *Engine) Destroy(state *State) *Plan {
	p := &Plan{Prior: state.Lab.clone(), Planned: newLab(), state: state}
	e.finish(p, newGraph(), nil)
	return p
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
	c.stale, c.drifted = drift.Mend == Update && drift.Only == nil || c.Prior.Status == Unfinished, drift.Only

	switch fixed := slices.IndexFunc(c.Diffs, schema.Difference.Replaces); {
	case drift.Mend == Create || drift.Mend == Replace:
		c.renew(drift.Mend, drift.Reason)
	case c.Prior.Status == Tainted:
		c.Replace("an earlier apply left it tainted")
	case fixed >= 0:
		c.Replace(describe(c.Diffs[fixed]))
	case forced:
		c.Replace("-replace names it")
	case drift.Mend == Update:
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

func (p *Plan) add(c *Change) {
	p.Planned.put(c.Planned)
	if c.Action == Keep {
		p.kept = append(p.kept, c.Planned)
	} else {
		p.Changes = append(p.Changes, c)
		if len(c.steps) == 0 { // only the state changes
			kind := UpdateStep
			if c.New() {
				kind = CreateStep
			}
			c.Add(&Step{Kind: kind, Run: func(context.Context, *Task) error { return nil }})
		}
	}
	c.graph.add(c)
}

// finish adds the deletions and the outputs.
func (e *Engine) finish(p *Plan, g *graph, outputs map[string]cty.Value) {
	var deletions []*Change
	for _, r := range p.Prior.All() {
		if p.Planned.Get(r.Addr) == nil {
			c := &Change{Addr: r.Addr, Action: Delete, Prior: r, Lab: p.Planned, Destroying: p.config == nil}
			if !c.Destroying {
				c.Reason = "it is no longer in the lab"
			}
			deletions = append(deletions, c)
		}
	}
	p.Changes = append(deletions, p.Changes...)
	g.addDeletes(p.Changes, func(c *Change) *Step {
		s := e.providers[c.Addr.Type].Delete(c)
		if s == nil && c.Action == Delete {
			return forget(c.Addr)
		}
		return s
	})
	p.Steps = g.steps

	names := slices.Concat(slices.Collect(maps.Keys(outputs)), slices.Collect(maps.Keys(p.state.Outputs)))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		before, stored := p.state.Outputs[name]
		after, planned := outputs[name]
		if !stored || !planned || !after.IsWhollyKnown() || schema.Format(before) != schema.Format(after) {
			p.Outputs = append(p.Outputs, OutputChange{name, before, after})
		}
	}
}

func diagnostic(summary string, err error) *hcl.Diagnostic {
	return &hcl.Diagnostic{Severity: hcl.DiagError, Summary: summary, Detail: err.Error() + "."}
}
