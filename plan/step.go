package plan

import (
	"context"
	"fmt"
	"slices"
	"time"

	"vlab/schema"
)

// Step is the unit that the executor runs.
type Step struct {
	// ID is unique in a plan. It defaults to the kind and the address.
	ID   string
	Kind Kind
	// Addr defaults to the address of the change.
	Addr schema.Addr
	// Title is a short imperative: "roll kube_vip.lb". It defaults to the kind and the address.
	Title string
	// After lists the steps that must succeed first. The engine adds those of other changes.
	After []*Step
	// Finally lists steps that must be over first, whether they succeed, fail or are skipped.
	Finally []*Step
	// Lock, if set, names what the step needs for itself while it runs.
	Lock schema.Addr
	// Destructive is set if the step will leave that unfit for use. It then comes after the others that
	// lock it, and calls [Task.Taint] before it does.
	Destructive bool
	Noise       Noise
	// Estimate is the provider's nominal duration, which the engine scales by the host's past steps.
	Estimate time.Duration
	// FixedEstimate is set if a budget or the user's own work sets the duration. It is then not scaled.
	FixedEstimate bool
	Run           func(context.Context, *Task) error
	// Ahead, if set, does some of Run's work early, in the resource of a step that this one waits for,
	// if that calls [Task.Meanwhile]. Run does what is left, which may be all, and meets any error again.
	Ahead func(ctx context.Context, in *Resource) error

	// change is nil for a shared step.
	change *Change
	// needs lists the resources that a shared step waits for.
	needs []schema.Addr
	// class names the steps whose timings scale Estimate, which was unscaled before. Both are zero if none do.
	class    string
	unscaled time.Duration
}

// Waits returns all the steps that s waits for.
func (s *Step) Waits() []*Step { return distinct(slices.Concat(s.After, s.Finally)) }

// Kind says what a step does. A provider may use kinds of its own.
type Kind string

// The common kinds of step. A resource whose [CreateStep] or [DeleteStep] did not end is [Tainted].
const (
	CreateStep Kind = "create"
	UpdateStep Kind = "update"
	DeleteStep Kind = "delete"
	LoadStep   Kind = "load"
	MoveStep   Kind = "move"
)

// Noise keeps steps that load the host apart from steps that such load would disturb.
type Noise int

// A [Noisy] step never overlaps a [NeedsQuiet] one.
const (
	Indifferent Noise = iota
	Noisy
	NeedsQuiet
)

// Task is what a step works with.
type Task struct {
	// Resource has its ID and all its arguments by now, and the step sets its computed values.
	// For a delete it is the stored resource, and for a shared step it is nil.
	Resource *Resource
	// Lab is the state as it is now.
	Lab *Lab
	// Reached has the resources that this apply has kept or got to, also those that a [Teardown] has
	// removed since.
	Reached *Lab
	// Doing tells the user what the step is at. Note tells them something worth keeping.
	Doing, Note func(text string)
	// Taint marks what the step locks as [Tainted].
	Taint func() error
	// Upcoming returns the steps of this apply that have not started.
	Upcoming func() []*Step
	// Meanwhile runs the [Step.Ahead] of the steps that wait for this one. They read Resource.
	Meanwhile func(context.Context)
	// Vary brings what lives in the step's Lock to a variation, and returns the whole lab under it. After an error another
	// variation may follow. The engine restores the lab as it is written when the step ends.
	Vary func(context.Context, Variation) (*Lab, error)
}

// Spoiled is a step's error that leaves a resource unfit for use. The engine marks it [Tainted],
// and runs no more steps that lock it.
type Spoiled struct {
	Addr schema.Addr
	Err  error
}

func (e *Spoiled) Error() string {
	return fmt.Sprintf("%s. %s is now tainted, and the next apply replaces it", e.Err, e.Addr)
}

func (e *Spoiled) Unwrap() error { return e.Err }

func (s *Step) fillDefaults(addr schema.Addr) {
	if s.Addr.IsZero() {
		s.Addr = addr
	}
	if s.ID == "" {
		s.ID = string(s.Kind) + " " + s.Addr.String()
	}
	if s.Title == "" {
		s.Title = s.ID
	}
}
