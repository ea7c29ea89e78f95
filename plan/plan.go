package plan

import (
	"context"
	"fmt"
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
	// Afterwards lists the deletions of a [Teardown].
	Afterwards []*Change
	// Steps has each step after those that it waits for.
	Steps []*Step
	// Outputs lists the outputs that change, by name.
	Outputs []OutputChange
	// Prior holds the resources of the state, and Planned those that the plan makes or keeps.
	Prior, Planned *Lab

	state   *State
	config  *schema.Config // nil when destroying
	vars    schema.Variables
	options Options
	whole   *Lab                    // Planned, and what a partial plan leaves out
	decided map[schema.Addr]*Change // for all of whole
	kept    []*Resource
	varied  bool // as in [Change]

	timingsFile string
}

// Empty reports whether the plan changes nothing.
func (p *Plan) Empty() bool { return len(p.Changes)+len(p.Afterwards)+len(p.Outputs) == 0 }

// Declares reports whether the configuration has a resource, even if the plan leaves it out.
func (p *Plan) Declares(addr schema.Addr) bool { return p.whole.Get(addr) != nil }

// Declared returns all the resources of the configuration, also those that the plan leaves out.
func (p *Plan) Declared() *Lab { return p.whole }

// ChangeOf returns what a declared resource needs, even if that is [Keep] or the plan leaves it out.
func (p *Plan) ChangeOf(addr schema.Addr) *Change { return p.decided[addr] }

// Config returns the configuration that the plan was made from.
func (p *Plan) Config() *schema.Config { return p.config }

// Variables returns the values that the plan was made with.
func (p *Plan) Variables() schema.Variables { return p.vars }

// Request is what to plan.
type Request struct {
	Config    *schema.Config
	Variables schema.Variables
	State     *State
	Options
}

// Options are the choices that shape a plan. An address names an instance or a whole block.
type Options struct {
	// Replace lists what to replace even if it has not changed.
	Replace []schema.Addr `json:"replace,omitempty"`
	// Partial limits the plan to Targets, which may be none, and to all that they need.
	Partial bool          `json:"partial,omitempty"`
	Targets []schema.Addr `json:"targets,omitempty"`
	// Teardown, if set, also removes all that the plan makes or keeps.
	Teardown *Teardown `json:"teardown,omitempty"`
}

// Validate checks a lab as far as that needs neither a state nor a value for every variable.
func (e *Engine) Validate(config *schema.Config, vars schema.Variables) hcl.Diagnostics {
	lab := e.newLab(config, vars)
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
	r.checked = &checked{position: lab.size(), written: inst.Written}
	return r, e.providers[r.Addr.Type].Check(r, lab)
}

// Plan refreshes the state and returns what would bring it to the configuration. It changes
// nothing. The plan is nil if there are errors.
func (e *Engine) Plan(ctx context.Context, req Request) (*Plan, hcl.Diagnostics) {
	if diags := req.Variables.Unset(); diags.HasErrors() {
		return nil, append(diags, e.Validate(req.Config, req.Variables)...)
	}
	drifts, err := e.refresh(ctx, req.State)
	if err != nil {
		return nil, append(e.Validate(req.Config, req.Variables), diagnostic("Cannot refresh the state", err))
	}
	p, g := e.newPlan(req), newGraph()
	var all []*Change
	outputs, diags := req.Config.Walk(req.Variables, func(inst *schema.Instance) hcl.Diagnostics {
		c, diags := e.change(ctx, p, g, inst, drifts[inst.Addr])
		if !diags.HasErrors() {
			all = append(all, c)
		}
		return diags
	})
	if diags.HasErrors() {
		return nil, diags
	}
	all = append(p.deletions(), all...)
	if req.Partial {
		if all, err = narrow(all, req.Targets); err != nil {
			return nil, append(diags, diagnostic("Unknown target", err))
		}
	}
	e.assemble(p, g, all)
	if diags = append(diags, p.checkReplace()...); diags.HasErrors() {
		return nil, diags
	}
	if req.Teardown != nil {
		if err := e.tearDown(p, all); err != nil {
			return nil, append(diags, diagnostic("The limit is too low", err))
		}
	}
	p.Outputs = diffOutputs(req.State.Outputs, p.lasting(outputs))
	p.calibrate(e.TimingsFile)
	return p, diags
}

// Destroy returns the plan that deletes the targets and all that depends on them, or without
// targets everything in the state. It needs no configuration.
func (e *Engine) Destroy(state *State, targets ...schema.Addr) (*Plan, error) {
	p := e.newPlan(Request{State: state})
	all := p.deletions()
	if len(targets) > 0 {
		var err error
		if all, err = narrow(all, targets); err != nil {
			return nil, err
		}
	}
	e.assemble(p, newGraph(), all)
	p.Outputs = diffOutputs(state.Outputs, nil)
	p.calibrate(e.TimingsFile)
	return p, nil
}

func (e *Engine) newPlan(req Request) *Plan {
	return &Plan{
		Prior: req.State.Lab.clone(), Planned: newLab(), whole: e.newLab(req.Config, req.Variables), decided: map[schema.Addr]*Change{},
		state: req.State, config: req.Config, vars: req.Variables, options: req.Options,
	}
}

// change plans one instance, and tells the walk what references to it see.
func (e *Engine) change(ctx context.Context, p *Plan, g *graph, inst *schema.Instance, drift Drift) (*Change, hcl.Diagnostics) {
	r, diags := e.check(inst, p.whole)
	if diags.HasErrors() {
		return nil, diags
	}
	c := &Change{Addr: r.Addr, Prior: p.Prior.Get(r.Addr), Planned: r, Lab: p.whole, PriorLab: p.Prior, Hypothetical: p.Hypothetical(), varied: p.varied, graph: g}
	c.decide(drift, covers(p.options.Replace, r.Addr))
	if err := e.providers[r.Addr.Type].Plan(ctx, c); err != nil {
		return nil, append(diags, r.Args.Errorf(nil, "Cannot plan "+r.Addr.String(), "%s", phrase.Sentence(err)))
	}
	if c.Action != Keep && len(c.steps) == 0 { // only the state changes
		kind := UpdateStep
		if c.New() {
			kind = CreateStep
		}
		c.Add(&Step{Kind: kind, Run: nothing})
	}
	p.whole.put(r)
	p.decided[r.Addr] = c
	g.add(c)
	if drift.Down && !c.New() {
		g.down[r.Addr] = c
	}
	inst.ID, inst.Computed = r.ID, r.Computed
	return c, diags
}

// deletions returns a change for each stored resource that the configuration lacks.
func (p *Plan) deletions() []*Change {
	var all []*Change
	for _, r := range p.Prior.All() {
		if p.whole.Get(r.Addr) == nil {
			c := &Change{Addr: r.Addr, Action: Delete, Prior: r, Lab: p.whole, PriorLab: p.Prior, destroying: p.config == nil}
			if !c.destroying {
				c.Reason = "it is no longer in the lab"
			}
			all = append(all, c)
		}
	}
	return all
}

// assemble fills the plan with the changes and their steps.
func (e *Engine) assemble(p *Plan, g *graph, all []*Change) {
	for _, c := range all {
		if c.Planned != nil {
			p.Planned.put(c.Planned)
		}
		if c.Action == Keep {
			p.kept = append(p.kept, c.Planned)
		} else {
			p.Changes = append(p.Changes, c)
		}
	}
	if p.options.Partial {
		g.keep(p.Changes)
	}
	g.spendLast()
	g.addDeletes(p.Changes, e.deleteStep)
	p.Steps = ancestry(g.steps)
}

func (p *Plan) checkReplace() (diags hcl.Diagnostics) {
	for _, addr := range p.options.Replace {
		switch named := func(r *Resource) bool { return addr.Covers(r.Addr) }; {
		case !slices.ContainsFunc(p.whole.All(), named):
			diags = append(diags, diagnostic("Nothing to replace", fmt.Errorf("the lab has no %s", addr)))
		case !slices.ContainsFunc(p.Planned.All(), named):
			diags = append(diags, &hcl.Diagnostic{Severity: hcl.DiagWarning, Summary: "Not replaced", Detail: "This plan leaves " + addr.String() + " out."})
		}
	}
	return diags
}

func (e *Engine) deleteStep(c *Change) *Step {
	s := e.providers[c.Addr.Type].Delete(c)
	if s == nil && c.Action == Delete {
		return forget(c.Addr)
	}
	return s
}

// lasting returns the outputs that the state will have, given those of the whole configuration.
func (p *Plan) lasting(outputs map[string]cty.Value) map[string]cty.Value {
	if p.options.Teardown != nil || p.Hypothetical() {
		return nil
	}
	if p.options.Partial {
		// An error here comes from old and new values that do not fit together, and leaves an unknown.
		if outputs, _ = p.evaluate(p.Planned, func(*schema.Instance) {}); len(p.Changes) == 0 {
			return known(outputs)
		}
	}
	return outputs
}

func covers(addrs []schema.Addr, addr schema.Addr) bool {
	return slices.ContainsFunc(addrs, func(a schema.Addr) bool { return a.Covers(addr) })
}

func diagnostic(summary string, err error) *hcl.Diagnostic {
	return &hcl.Diagnostic{Severity: hcl.DiagError, Summary: summary, Detail: phrase.Sentence(err)}
}
