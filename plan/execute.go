package plan

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/zclconf/go-cty/cty"
)

// Observer follows an apply. Its methods are called from several goroutines.
type Observer interface {
	Started(s *Step)
	// Doing and Note pass on what the step gave [Task.Doing] and [Task.Note].
	Doing(s *Step, text string)
	Note(s *Step, text string)
	// Waiting says what a running step has long been waiting for, and "" when that wait is over.
	Waiting(s *Step, text string)
	// Queued says what has long kept a step from starting, although all that it depends on is done.
	Queued(s *Step, text string)
	Ended(s *Step, err error)
}

// Result says what became of each step.
type Result struct {
	Done   []*Step
	Failed []Failure
	// Skipped steps never started: one that they wait for failed, or the apply was interrupted.
	Skipped []*Step

	// Reached holds the resources that the apply kept or began to change, as it left them, and
	// Outputs the outputs that became known. Both are from before any teardown.
	Reached *Lab
	Outputs map[string]cty.Value
}

// Failure is a step's error.
type Failure struct {
	Step *Step
	Err  error
}

// OK reports whether every step succeeded.
func (r Result) OK() bool { return len(r.Failed) == 0 && len(r.Skipped) == 0 }

// Err joins the errors of the steps that failed.
func (r Result) Err() error {
	errs := make([]error, len(r.Failed))
	for i, f := range r.Failed {
		errs[i] = fmt.Errorf("%s: %w", f.Step.ID, f.Err)
	}
	return errors.Join(errs...)
}

// execute runs the steps in parallel. A failure stops only what waits for it. Once ctx is done, no
// more steps start, and execute waits for the running ones to tidy up.
func execute(ctx context.Context, steps []*Step, parallelism int, queued func(*Step, string), run func(context.Context, *Step) error) Result {
	var result Result
	s := newScheduler(steps, parallelism)
	started := map[*Step]bool{}
	ended, waiting := make(chan Failure), queue{}
	for running := 0; ; running-- {
		for ctx.Err() == nil {
			step := s.start()
			if step == nil {
				break
			}
			started[step] = true
			running++
			go func() { ended <- Failure{step, run(ctx, step)} }()
		}
		if running == 0 {
			break
		}
		var end Failure
		for end.Step == nil {
			var due <-chan time.Time
			if ctx.Err() == nil {
				due = waiting.report(s, queued)
			}
			select {
			case end = <-ended:
			case <-due:
			}
		}
		s.end(end.Step, end.Err == nil)
		if end.Err == nil {
			result.Done = append(result.Done, end.Step)
		} else {
			result.Failed = append(result.Failed, end)
		}
	}
	for _, step := range steps {
		if !started[step] {
			result.Skipped = append(result.Skipped, step)
		}
	}
	return result
}
