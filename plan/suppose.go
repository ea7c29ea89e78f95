package plan

import (
	"context"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"vlab/schema"
)

// NewSupposedState is [Engine.Suppose] for a lab that has nothing.
func NewSupposedState() *State {
	state := NewState()
	state.supposed = true
	return state
}

// Suppose returns the state that applying a configuration would leave, without asking or changing
// the world. A plan from it shows how another configuration differs, and cannot be applied.
//
// assume may set computed values that only an apply would tell; an argument that depends on one
// that stays unknown counts as changed. What has errors is left out, and so counts as new.
// So is each resource of a [schema.Type.Last] type that depends on its home.
func (e *Engine) Suppose(ctx context.Context, config *schema.Config, vars schema.Variables, assume func(*Resource)) (*State, hcl.Diagnostics) {
	state := NewSupposedState()
	p, g := e.newPlan(Request{Config: config, Variables: vars, State: state}), newGraph()
	_, incomplete, diags := config.WalkPartly(vars, func(inst *schema.Instance) hcl.Diagnostics {
		c, diags := e.change(ctx, p, g, inst, Drift{})
		if !diags.HasErrors() {
			c.Planned.ID = newID()
			inst.ID = c.Planned.ID
			assume(c.Planned)
		}
		return diags
	})
	// What was left out may be gone from the other configuration, and then no change would show it.
	for _, r := range p.whole.All() {
		if e.typeNamed(r.Addr.Type).Last && slices.ContainsFunc(incomplete, func(home schema.Addr) bool {
			return home.IsZero() || slices.Contains(r.DependsOn, home)
		}) {
			p.whole.remove(r.Addr)
		}
	}
	state.Lab = p.whole
	return state, append(vars.Unset(), diags...)
}

// Hypothetical reports whether the plan starts from a state that [Engine.Suppose] returned.
func (p *Plan) Hypothetical() bool { return p.state.supposed }
