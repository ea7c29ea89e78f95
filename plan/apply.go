package plan

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"vlab/schema"
)

// ApplyOptions is what an apply needs beside its plan.
type ApplyOptions struct {
	// Save makes the state durable, as [Store.Save] does.
	Save        func(*State) error
	Parallelism int
	Observer    Observer
}

// Apply executes the plan once, and updates the state that it was made from. The errors of steps
// are in the result; the error is about the state and the outputs.
func (p *Plan) Apply(ctx context.Context, opts ApplyOptions) (Result, error) {
	a := &applier{Plan: p, opts: opts, work: map[*Change]*work{}}
	if len(p.Prior.All()) == 0 && len(p.Changes) > 0 {
		p.state.Lineage = newID()
	}
	// Kept resources can still differ in their dependencies, or in the order of their blocks.
	for _, r := range p.kept {
		p.state.Lab.put(r)
	}
	result := execute(ctx, p.Steps, opts.Parallelism, func(ctx context.Context, s *Step) error {
		opts.Observer.Started(s)
		err := a.run(ctx, s)
		if spoiled, ok := errors.AsType[*Spoiled](err); ok {
			err = errors.Join(err, a.taint(spoiled.Addr))
		}
		opts.Observer.Ended(s, err)
		return err
	})
	return result, errors.Join(a.evaluateOutputs(), opts.Save(p.state))
}

// applier wraps each step in the writes to the state that belong to it.
type applier struct {
	*Plan
	opts ApplyOptions

	mu   sync.Mutex // guards work and the saving of the state
	work map[*Change]*work
}

// work is a change that has begun.
type work struct {
	resource *Resource
	left     int // steps
}

func (a *applier) run(ctx context.Context, s *Step) error {
	task := &Task{
		Lab: a.state.Lab, Lineage: a.state.Lineage,
		Doing: func(text string) { a.opts.Observer.Doing(s, text) },
		Note:  func(text string) { a.opts.Observer.Note(s, text) },
	}
	if r := a.state.Lab.Get(s.Lock); r != nil && r.Status == Tainted && (s.change == nil || s.change.Addr != s.Lock) {
		return fmt.Errorf("not started, because %s is tainted", s.Lock)
	}
	if s.change == nil {
		return s.Run(ctx, task)
	}
	err := a.write(func() (err error) {
		task.Resource, err = a.intend(s)
		return err
	})
	if err != nil {
		return err
	}
	if err := s.Run(ctx, task); err != nil {
		return err
	}
	return a.write(func() error {
		a.conclude(s)
		return nil
	})
}

func (a *applier) write(edit func() error) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if err := edit(); err != nil {
		return err
	}
	return a.opts.Save(a.state)
}

func (a *applier) taint(addr schema.Addr) error {
	return a.write(func() error {
		if r := a.state.Lab.Get(addr); r != nil {
			a.state.Lab.put(r.with(Tainted))
		}
		return nil
	})
}

// intend marks the resource in the state before a step touches it.
func (a *applier) intend(s *Step) (*Resource, error) {
	c, lab := s.change, a.state.Lab
	if s == c.delete {
		lab.put(c.Prior.with(Tainted))
		return c.Prior, nil
	}
	if w, ok := a.work[c]; ok {
		return w.resource, nil
	}
	r, err := a.resolve(c)
	if err != nil {
		return nil, err
	}
	a.work[c] = &work{r, len(c.steps)}
	switch {
	case !c.New():
		lab.put(c.Prior.with(Unfinished))
	case slices.ContainsFunc(c.steps, func(s *Step) bool { return s.Kind == CreateStep }):
		lab.put(r.with(Tainted))
	default:
		lab.put(r.with(Unfinished))
	}
	return r, nil
}

// conclude stores the outcome of a step that succeeded.
func (a *applier) conclude(s *Step) {
	c, lab := s.change, a.state.Lab
	if s == c.delete {
		lab.remove(c.Addr)
		return
	}
	w := a.work[c]
	if w.left--; w.left == 0 {
		lab.put(w.resource.with(Ready))
	} else if s.Kind == CreateStep {
		lab.put(w.resource.with(Unfinished))
	}
}

// resolve returns the planned resource with all that was unknown in the plan.
func (a *applier) resolve(c *Change) (*Resource, error) {
	r := c.Planned.with(Ready)
	if c.New() {
		r.ID = newID()
	}
	r.Args.SetIDs(a.state.Lab.id)
	if r.Args.Known() {
		return r, nil
	}
	_, diags := a.evaluate(func(inst *schema.Instance) {
		if inst.Addr == r.Addr {
			r.Args.FillUnknown(inst.Args)
		}
	})
	if !r.Args.Known() {
		return nil, errors.Join(append(diags.Errs(), errors.New("its arguments cannot be evaluated"))...)
	}
	return r, nil
}

// evaluate walks the configuration again, with the values that the state has by now.
func (a *applier) evaluate(see func(*schema.Instance)) (map[string]cty.Value, hcl.Diagnostics) {
	return a.config.Walk(a.vars, func(inst *schema.Instance) hcl.Diagnostics {
		see(inst)
		r := a.state.Lab.Get(inst.Addr)
		if r == nil || r.Status != Ready {
			r = a.Planned.Get(inst.Addr)
		}
		if r != nil {
			inst.ID, inst.Args, inst.Computed = r.ID, r.Args, r.Computed
		}
		return nil
	})
}

// evaluateOutputs keeps the outputs that are known, which after a failure may not be all.
func (a *applier) evaluateOutputs() error {
	clear(a.state.Outputs)
	if a.config == nil {
		return nil
	}
	outputs, diags := a.evaluate(func(*schema.Instance) {})
	for name, value := range outputs {
		if value.IsWhollyKnown() {
			a.state.Outputs[name] = value
		}
	}
	return errors.Join(diags.Errs()...)
}

// idLength is the number of hex digits in an ID.
const idLength = 16

func newID() string {
	var id [idLength / 2]byte
	_, _ = rand.Read(id[:]) // it never fails
	return hex.EncodeToString(id[:])
}
