package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"vlab/cmd/vlab/internal/view"
	"vlab/plan"
	"vlab/providers"
	"vlab/schema"
)

// execution is how an apply or a destroy goes about its plan.
type execution struct {
	command string
	*engineFlags
	approval   *approval
	asJSON     *bool
	skipChecks bool
	// atOnce is the most clusters that exist together, or zero.
	atOnce int
	view.Narrator
}

func newExecution(command string, flags *flag.FlagSet, f *engineFlags) *execution {
	return &execution{
		command: command, engineFlags: f, approval: approvalFlag(flags),
		asJSON: flags.Bool("json", false, "Print one JSON event a line. Nothing is asked, so it needs -auto-approve"),
	}
}

// narrate runs the command with the narrator that the flags ask for.
func (e *execution) narrate(ui *view.UI, run func() (exitCode, error)) (exitCode, error) {
	if !*e.asJSON {
		e.Narrator = ui
		return run()
	}
	if !e.approval.given {
		return exitError, fmt.Errorf("with -json nothing is asked: run vlab %s -json -auto-approve", e.command)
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

func applyCommand(flags *flag.FlagSet) action {
	f := definePlanFlags(flags)
	e := newExecution("apply", flags, f.engineFlags)
	flags.BoolVar(&e.skipChecks, "skip-checks", false, "Build clusters even if the checks of vlab doctor fail")
	artifacts := pathFlag(flags, "artifacts", "Save the plan, the log and the records in this `folder`, also after an error")
	return func(ctx context.Context, s *session, operands []string) (exitCode, error) {
		prepare := func(j *job) error {
			req, _, err := s.request(ctx, j, f)
			if e.atOnce = int(f.maxClusters); err != nil {
				return err
			}
			return s.plan(ctx, "apply", j, req, f.engineFlags, s.Engine.Plan)
		}
		usable := f.check()
		if len(operands) > 0 {
			e.approval.given, usable = true, noPlanFlags(flags)
			prepare = func(j *job) error { return s.replan(ctx, j, operands[0], e) }
		}
		if usable != nil {
			return exitError, usable
		}
		return e.narrate(s.ui, func() (exitCode, error) { return s.apply(ctx, e, prepare, *artifacts) })
	}
}

// replan makes a saved plan again.
func (s *session) replan(ctx context.Context, j *job, path string, e *execution) error {
	saved, err := plan.Open[notes](path)
	if err != nil {
		return err
	}
	if j.selection = saved.Notes.Selection; saved.Options.Teardown != nil {
		e.atOnce = saved.Options.Teardown.Most
	}
	config, diags := schema.LoadSnapshot(saved.Files, s.Engine.Types())
	req := plan.Request{Config: config}
	if !diags.HasErrors() {
		req.Variables, diags = config.Rebind(saved.Variables, append(ambientVariables(), *e.inputs...))
	}
	if err := s.diagnose(config, diags); err != nil {
		return err
	}
	return s.plan(ctx, "apply", j, req, e.engineFlags, func(ctx context.Context, req plan.Request) (*plan.Plan, hcl.Diagnostics) {
		return saved.Plan(ctx, s.Engine, req)
	})
}

// apply prepares a job, executes it and reports its cells. artifacts is a folder, or empty.
func (s *session) apply(ctx context.Context, e *execution, prepare func(*job) error, artifacts string) (code exitCode, err error) {
	if err := e.approval.possible("apply"); err != nil {
		return exitError, err
	}
	var (
		j      job
		result plan.Result
	)
	defer j.close()
	err = prepare(&j)
	if artifacts != "" {
		transcript := view.NewTranscript(e.Narrator)
		e.Narrator = transcript
		// This finds a bad folder before the work, and leaves no older verdicts for a killed apply's.
		if saveErr := s.saveArtifacts(artifacts, &j, nil, transcript, errors.New("the apply did not end")); saveErr != nil {
			return exitError, alsoFailed(s.ui, err, saveErr)
		}
		defer func() { err = alsoFailed(s.ui, err, s.saveArtifacts(artifacts, &j, result.Reached, transcript, err)) }()
	}
	if err != nil {
		return exitError, err
	}
	if result, err = s.execute(ctx, e, &j); result.Reached == nil {
		return exitError, err
	}
	cells, reportErr := s.ReportOf(&plan.State{Lab: result.Reached.Ready()})
	if reportErr == nil {
		e.Outcome(cells, result.Outputs)
	}
	return verdictCode(cells), alsoFailed(s.ui, err, reportErr)
}

// alsoFailed joins two errors, of which the user may have seen the first.
func alsoFailed(ui *view.UI, first, second error) error {
	if second != nil && errors.Is(first, errReported) {
		ui.Error(second)
	}
	return errors.Join(first, second)
}

func (s *session) saveArtifacts(dir string, j *job, reached *plan.Lab, transcript *view.Transcript, failure error) error {
	a := providers.Artifacts{Shard: j.Shard, Shards: j.Shards, All: j.All, Configuration: j.Lab, Files: transcript.Files()}
	for _, addr := range j.Cells {
		series := providers.Series{Address: addr}
		if reached != nil && reached.Get(addr) != nil {
			series.ID = reached.Get(addr).ID
		}
		a.Cells = append(a.Cells, series)
	}
	if failure != nil {
		a.Error = failure.Error()
	}
	if j.state != nil {
		state, err := json.MarshalIndent(j.state, "", "  ")
		if err != nil {
			return err
		}
		a.Files["state.json"] = append(state, '\n')
	}
	return s.SaveArtifacts(dir, a)
}

// Destroy works from the state alone. It takes the variables' flags so that one command line serves
// apply and destroy.
func destroyCommand(flags *flag.FlagSet) action {
	e := newExecution("destroy", flags, defineEngineFlags(flags))
	return func(ctx context.Context, s *session, _ []string) (exitCode, error) {
		return e.narrate(s.ui, func() (exitCode, error) { return exitOK, s.destroy(ctx, e) })
	}
}

func (s *session) destroy(ctx context.Context, e *execution) (err error) {
	if err := e.approval.possible("destroy"); err != nil {
		return err
	}
	var j job
	defer j.close()
	if j.state, j.unlock, err = s.lockedState(ctx, "destroy", *e.lockTimeout, false); err != nil {
		return err
	}
	j.Targets = *e.targets
	if j.plan, err = s.Engine.Destroy(j.state, j.Targets...); err != nil {
		return err
	}
	if !j.plan.Empty() {
		_, err = s.execute(ctx, e, &j)
	} else if !*e.asJSON {
		s.ui.Raw("Nothing to destroy.\n")
	}
	return err
}

// execute shows a plan, asks, and applies it. The result is zero if it got no further than asking.
func (s *session) execute(ctx context.Context, e *execution, j *job) (plan.Result, error) {
	p := j.plan
	e.Plan(s.describe(j, e.engineFlags))
	if !e.skipChecks {
		if err := s.checkHost(ctx, p, e.atOnce); err != nil {
			return plan.Result{}, err
		}
	}
	if !p.Empty() {
		if err := e.approval.ask(ctx, s, e.command); err != nil {
			return plan.Result{}, err
		}
	}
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

// noPlanFlags refuses the flags whose choices a saved plan has already made.
func noPlanFlags(flags *flag.FlagSet) error {
	var given []string
	flags.Visit(func(f *flag.Flag) {
		if slices.Contains([]string{"target", "replace", "base", "shard", "then-destroy", "max-clusters"}, f.Name) {
			given = append(given, "-"+f.Name)
		}
	})
	if given != nil {
		return fmt.Errorf("a saved plan cannot be changed: give %s to vlab plan", strings.Join(given, " and "))
	}
	return nil
}
