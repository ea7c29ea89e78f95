package plan

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/zclconf/go-cty/cty"

	"vlab/internal/wait"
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
	if p.Hypothetical() {
		return Result{}, errors.New("a plan from a supposed state cannot be applied")
	}
	a := &applier{Plan: p, opts: opts, work: map[*Change]*work{}, started: map[*Step]bool{}, reached: newLab(), timings: timings{}}
	if len(p.Prior.All()) == 0 && len(p.Changes) > 0 {
		p.state.Lineage = newID()
	}
	// Kept resources can still differ in their dependencies, or in the order of their blocks.
	for _, r := range p.kept {
		a.reach(r)
	}
	result := execute(ctx, p.Steps, opts.Parallelism, opts.Observer.Queued, func(ctx context.Context, s *Step) error {
		opts.Observer.Started(s)
		ctx, stop := wait.Report(ctx, func(text string) { opts.Observer.Waiting(s, text) })
		err := a.run(ctx, s)
		stop()
		if spoiled, ok := errors.AsType[*Spoiled](err); ok {
			err = errors.Join(err, a.taint(spoiled.Addr))
		}
		opts.Observer.Ended(s, err)
		return err
	})
	a.timings.appendTo(p.timingsFile)
	outputs, err := a.outputs()
	if !result.OK() || p.options.Partial {
		err = nil // old and new values need not fit together
	}
	result.Reached, result.Outputs, p.state.Outputs = a.reached, outputs, outputs
	if p.options.Teardown != nil {
		p.state.Outputs = map[string]cty.Value{}
	}
	return result, errors.Join(err, opts.Save(p.state))
}

// applier wraps each step in the writes to the state that belong to it.
type applier struct {
	*Plan
	opts    ApplyOptions
	reached *Lab

	mu      sync.Mutex // guards work, started, timings and the saving of the state
	work    map[*Change]*work
	started map[*Step]bool
	timings timings
}

// work is a change that has begun.
type work struct {
	resource *Resource
	left     int // steps
}

func (a *applier) run(ctx context.Context, s *Step) error {
	a.mu.Lock()
	a.started[s] = true
	a.mu.Unlock()
	task := &Task{
		Lab: a.state.Lab, Reached: a.reached, Upcoming: a.upcoming,
		Doing: func(text string) { a.opts.Observer.Doing(s, text) },
		Note:  func(text string) { a.opts.Observer.Note(s, text) },
		Taint: func() error { return a.taint(s.Lock) },
	}
	task.Meanwhile = func(ctx context.Context) { a.runAhead(ctx, s, task.Resource) }
	if r := a.state.Lab.Get(s.Lock); r != nil && r.Status == Tainted && (s.change == nil || s.change.Addr != s.Lock) {
		return fmt.Errorf("not started, because %s is tainted", s.Lock)
	}
	if s.change == nil {
		return a.timed(ctx, s, task)
	}
	write := a.write
	if s.change.destroying {
		write = a.writeIfPossible
	}
	err := write(func() (err error) {
		task.Resource, err = a.intend(s)
		return err
	})
	if err != nil || task.Resource == nil {
		return err
	}
	varier := &varier{applier: a, step: s}
	task.Vary = varier.vary
	if err := errors.Join(a.timed(ctx, s, task), varier.restore(ctx)); err != nil {
		return err
	}
	return write(func() error {
		a.conclude(s)
		return nil
	})
}

// timed runs a step, and notes how long it took if it ran to its end.
func (a *applier) timed(ctx context.Context, s *Step, task *Task) error {
	began := time.Now()
	err := s.Run(ctx, task)
	if took := time.Since(began); err == nil && ctx.Err() == nil {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.timings.add(s, took)
	}
	return err
}

func (a *applier) upcoming() []*Step {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(a.Steps), func(s *Step) bool { return a.started[s] })
}

func (a *applier) runAhead(ctx context.Context, current *Step, in *Resource) {
	var group sync.WaitGroup
	for _, s := range a.Steps {
		if s.Ahead != nil && slices.Contains(s.After, current) {
			group.Go(func() { _ = s.Ahead(ctx, in) })
		}
	}
	group.Wait()
}

func (a *applier) write(edit func() error) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if err := edit(); err != nil {
		return err
	}
	return a.opts.Save(a.state)
}

// writeIfPossible lets destruction go on when the state cannot be saved, since it is the way out of a
// full disk. A refresh finds what a stale state does not know to be gone, and the last save reports the error.
func (a *applier) writeIfPossible(edit func() error) (err error) {
	_ = a.write(func() error {
		err = edit()
		return err
	})
	return err
}

func (a *applier) taint(addr schema.Addr) error {
	return a.write(func() error {
		if r := a.state.Lab.Get(addr); r != nil {
			a.state.Lab.put(r.with(Tainted))
		}
		return nil
	})
}

func (a *applier) reach(r *Resource) {
	a.state.Lab.put(r)
	a.reached.put(r)
}

// intend marks the resource in the state before a step touches it. It returns nil if there is
// nothing to delete, as in the teardown of what was never made.
func (a *applier) intend(s *Step) (*Resource, error) {
	c, lab := s.change, a.state.Lab
	if s == c.delete {
		r := lab.Get(c.Addr)
		if r != nil {
			lab.put(r.with(Tainted))
		}
		return r, nil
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
		a.reach(c.Prior.with(Unfinished))
	case slices.ContainsFunc(c.steps, func(s *Step) bool { return s.Kind == CreateStep }):
		a.reach(r.with(Tainted))
	default:
		a.reach(r.with(Unfinished))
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
		a.reach(w.resource.with(Ready))
	} else if s.Kind == CreateStep {
		a.reach(w.resource.with(Unfinished))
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
	_, diags := a.evaluate(a.reached, func(inst *schema.Instance) {
		if inst.Addr == r.Addr {
			r.Args.FillUnknown(inst.Args)
		}
	})
	if !r.Args.Known() {
		return nil, errors.Join(append(diags.Errs(), errors.New("its arguments cannot be evaluated"))...)
	}
	return r, nil
}

// outputs returns those that are known, which after a failure may not be all.
func (a *applier) outputs() (map[string]cty.Value, error) {
	if a.config == nil {
		return map[string]cty.Value{}, nil
	}
	outputs, diags := a.evaluate(a.reached, func(*schema.Instance) {})
	return known(outputs), errors.Join(diags.Errs()...)
}

// idLength is the number of hex digits in an ID.
const idLength = 16

func newID() string {
	var id [idLength / 2]byte
	_, _ = rand.Read(id[:]) // it never fails
	return hex.EncodeToString(id[:])
}
