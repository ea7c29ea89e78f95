package plan

import (
	"context"
	"errors"
	"fmt"

	"github.com/hashicorp/hcl/v2"

	"vlab/schema"
)

// varier brings what lives in the home that a step locks to one [Variation] after another. Each is a small plan of its own,
// applied to a copy of the state. The real state has all that those touch as [Unfinished] until it is restored, so that
// after a kill the next apply does that.
type varier struct {
	*applier
	step *Step
	// of is the resource of the last variation.
	of schema.Addr
	// found is the state before the first variation, and copied what the variations have made of it.
	found, copied *State
	touched       map[schema.Addr]bool
}

func (v *varier) vary(ctx context.Context, to Variation) (*Lab, error) {
	if v.copied == nil {
		v.found, v.copied, v.touched = NewState(), NewState(), map[schema.Addr]bool{}
		v.found.Lab, v.copied.Lab = v.state.Lab.clone(), v.state.Lab.clone()
	}
	p, err := v.plan(ctx, v.copied, to)
	if err != nil {
		return nil, err
	}
	if err := v.checkSources(ctx, to.Of); err != nil {
		return nil, err
	}
	v.of = to.Of
	result, err := p.Apply(ctx, ApplyOptions{Save: v.save, Parallelism: v.opts.Parallelism, Observer: within{v.opts.Observer, v.step}})
	if err := errors.Join(result.Err(), err); err != nil || !result.OK() {
		return nil, errors.Join(err, context.Cause(ctx))
	}
	for _, r := range result.Reached.All() {
		p.whole.put(r)
	}
	return p.whole, nil
}

// checkSources fails if the lab as it is written is no longer what was approved. A variation's plan reads files and images again.
// The home may have a variation by now, which is no drift.
func (v *varier) checkSources(ctx context.Context, of schema.Addr) error {
	p, err := v.plan(ctx, v.found, Variation{Of: of})
	if err == nil && len(p.Changes) > 0 {
		return fmt.Errorf("%s has changed since the plan (%s). Apply again", p.Changes[0].Addr, p.Changes[0].Reason)
	}
	return err
}

// plan has the changes to the home's residents, and to what they need. All else is only checked.
func (v *varier) plan(ctx context.Context, from *State, to Variation) (*Plan, error) {
	s, needed := v.whole.source, v.whole.within(v.step.Lock)
	p, g := s.engine.newPlan(Request{Config: v.config, State: from, Options: Options{Partial: true}}), newGraph()
	p.varied = from == v.found
	var all []*Change
	lab, diags := s.evaluate(v.whole, to, func(inst *schema.Instance, lab *Lab) (*Resource, hcl.Diagnostics) {
		if p.whole = lab; !needed[inst.Addr] {
			return s.engine.recheck(inst, lab, from.Lab.Get(inst.Addr))
		}
		c, diags := s.engine.change(ctx, p, g, inst, Drift{})
		if diags.HasErrors() {
			return nil, diags
		}
		if all = append(all, c); c.New() {
			diags = append(diags, diagnostic("Cannot be tried on one cluster", fmt.Errorf("it would replace %s: %s", c.Addr, c.Reason)))
		}
		return c.Planned, diags
	})
	if d := schema.FirstError(diags); d != nil {
		return nil, fmt.Errorf("%s. %s", d.Summary, d.Detail)
	}
	p.vars = lab.source.vars
	s.engine.assemble(p, g, all)
	return p, nil
}

// save passes what has become of the home and its residents on to the real state.
func (v *varier) save(*State) error {
	return v.write(func() error {
		if home := v.copied.Lab.Get(v.step.Lock); home.Status == Tainted {
			v.state.Lab.put(home)
		}
		for _, r := range v.copied.Lab.Residents(v.step.Lock) {
			if v.touched[r.Addr] || r.Status != Ready && v.whole.Get(r.Addr) != nil {
				v.touched[r.Addr] = true
				v.state.Lab.put(r.with(Unfinished))
			}
		}
		return nil
	})
}

// restore goes back to the lab as it is written, also after an interruption. If it cannot, no other step may measure there.
func (v *varier) restore(ctx context.Context) error {
	if v.of.IsZero() || v.state.Lab.Get(v.step.Lock).Status == Tainted {
		return nil
	}
	v.opts.Observer.Doing(v.step, "restoring "+v.of.String())
	if _, err := v.vary(context.WithoutCancel(ctx), Variation{Of: v.of}); err != nil {
		return &Spoiled{v.step.Lock, fmt.Errorf("cannot restore %s: %w", v.of, err)}
	}
	return v.write(func() error {
		for addr := range v.touched {
			v.reach(v.copied.Lab.Get(addr))
		}
		return nil
	})
}

// within tells of the steps of a variation as the doing of the step that asked for it.
type within struct {
	Observer
	step *Step
}

func (w within) Started(s *Step)              { w.Observer.Doing(w.step, s.Title) }
func (w within) Doing(s *Step, text string)   { w.Observer.Doing(w.step, s.Title+": "+text) }
func (w within) Note(_ *Step, text string)    { w.Observer.Note(w.step, text) }
func (w within) Waiting(_ *Step, text string) { w.Observer.Waiting(w.step, text) }
func (within) Queued(*Step, string)           {}
func (within) Ended(*Step, error)             {}
