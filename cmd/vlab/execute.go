package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"

	"vlab/cmd/vlab/internal/view"
	"vlab/plan"
)

// execution is how an apply or a destroy goes about its plan.
type execution struct {
	command string
	*engineFlags
	approval        *approval
	asJSON, verbose *bool
	skipChecks      bool
	// atOnce is the most clusters that exist together, or zero.
	atOnce int
	view.Narrator
}

func newExecution(command string, flags *flag.FlagSet, f *engineFlags) *execution {
	return &execution{
		command: command, engineFlags: f, approval: approvalFlag(flags), verbose: wholePlanFlag(flags),
		asJSON: flags.Bool("json", false, "Print one JSON event a line. Nothing is asked, so it needs -auto-approve"),
	}
}

// approvable fails before any work is done if there is no way to get an approval.
func (e *execution) approvable() error {
	if *e.asJSON && !e.approval.given {
		return fmt.Errorf("with -json nothing is asked: run vlab %s -json -auto-approve", e.command)
	}
	return e.approval.possible(e.command)
}

// narrate runs the command with the narrator that the flags ask for.
func (e *execution) narrate(ui *view.UI, run func() (exitCode, error)) (exitCode, error) {
	if !*e.asJSON {
		e.Narrator = ui
		return run()
	}
	events := ui.Events()
	e.Narrator = events
	code, err := run()
	if err != nil {
		code = exitError
	}
	events.End(int(code), err)
	return code, err
}

// propose shows a plan, checks the host and asks.
func (s *session) propose(ctx context.Context, e *execution, j *job) error {
	shown := s.describe(j, e.engineFlags)
	shown.Verbose = *e.verbose
	e.Plan(shown)
	if !e.skipChecks {
		if err := s.checkHost(ctx, j.plan, e.atOnce); err != nil {
			return err
		}
	}
	if j.plan.Empty() {
		return nil
	}
	return e.approval.ask(ctx, s, e.command)
}

// execute applies a plan that has been approved.
func (s *session) execute(ctx context.Context, e *execution, p *plan.Plan) (plan.Result, error) {
	progress := e.Progress(len(p.Steps))
	stop := context.AfterFunc(ctx, progress.Interrupted)
	result, err := p.Apply(ctx, plan.ApplyOptions{Save: s.Store.Save, Parallelism: int(e.parallelism), Observer: progress})
	stop()
	progress.Finish(e.command, result)
	if !result.OK() {
		return result, alsoFailed(s.ui, reported{cmp.Or(result.Err(), errInterrupted)}, err)
	}
	return result, err
}

// alsoFailed joins two errors, of which the user may have seen the first.
func alsoFailed(ui *view.UI, first, second error) error {
	if second != nil && errors.Is(first, errReported) {
		ui.Error(second)
	}
	return errors.Join(first, second)
}
