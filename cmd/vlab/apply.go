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
	"vlab/internal/artifact"
	"vlab/plan"
	"vlab/providers"
	"vlab/schema"
)

func applyCommand(flags *flag.FlagSet) action {
	f := definePlanFlags(flags)
	e := newExecution("apply", flags, f.engineFlags)
	flags.BoolVar(&e.skipChecks, "skip-checks", false, "Build clusters even if the checks of vlab doctor fail")
	artifacts := pathFlag(flags, "artifacts", "Save the plan, the log and the records in this `folder`, also after an error")
	label := labelFlag(flags)
	return func(ctx context.Context, s *session, operands []string) (exitCode, error) {
		// Refusals come from in here too, so that they replace the artifacts of an earlier apply.
		prepare := func(j *job) error {
			j.Scope = f.scope()
			if err := cmp.Or(f.check(), e.approvable()); err != nil {
				return err
			}
			req, _, err := s.request(ctx, j, f)
			s.takeCommit(ctx, j, f.engineFlags)
			if j.draft != nil {
				err = cmp.Or(err, j.takeDigests())
			}
			if e.atOnce = int(f.maxClusters); err != nil {
				return err
			}
			return s.plan(ctx, "apply", j, req, f.engineFlags, s.Engine.Plan)
		}
		if len(operands) > 0 {
			e.approval.given = true
			prepare = func(j *job) error {
				if err := noPlanFlags(flags); err != nil {
					return err
				}
				return s.replan(ctx, j, operands[0], e)
			}
		}
		return e.narrate(s.ui, func() (exitCode, error) { return s.apply(ctx, e, prepare, *artifacts, *label) })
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
	s.SetShard(j.Shard, j.Shards)
	files, err := saved.Snapshot()
	if err != nil {
		return err
	}
	config, diags := schema.LoadSnapshot(files, s.Engine.Types())
	config.SetRedactor(s.Redactor)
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

var errUnended = errors.New("the apply did not end")

// apply prepares a job, executes it and reports its cells and searches. artifacts is a folder, or empty.
func (s *session) apply(ctx context.Context, e *execution, prepare func(*job) error, artifacts, label string) (code exitCode, err error) {
	var (
		j      job
		result plan.Result
	)
	defer j.close()
	applied := func(outcome error) providers.Applied {
		return providers.Applied{Plan: j.plan, Reached: result.Reached, Configurations: j.Configurations, Err: outcome}
	}
	if cancel, beginErr := s.BeginApply(); beginErr != nil {
		err = beginErr
	} else {
		defer func() {
			switch {
			case errors.Is(err, providers.ErrUnrecorded): // the mark stays, and fails a report
			case errors.Is(err, errNotApproved):
				err = errors.Join(err, cancel())
			default:
				err = alsoFailed(s.ui, err, s.EndApply(applied(err)))
			}
		}()
		err = prepare(&j)
	}
	j.Build.Label = label
	s.SetBuild(j.Build)
	if artifacts != "" {
		transcript := view.NewTranscript(e.Narrator)
		e.Narrator = transcript
		// This finds a bad folder before the work, and leaves no older verdicts for a killed apply's.
		if saveErr := s.saveArtifacts(artifacts, &j, nil, transcript, errUnended); saveErr != nil {
			return exitError, alsoFailed(s.ui, err, saveErr)
		}
		defer func() { err = alsoFailed(s.ui, err, s.saveArtifacts(artifacts, &j, result.Reached, transcript, err)) }()
	}
	if err != nil {
		return exitError, err
	}
	if err := s.propose(ctx, e, &j); err != nil {
		return exitError, err
	}
	if err := s.ExecuteApply(applied(errUnended)); err != nil {
		return exitError, err
	}
	if result, err = s.execute(ctx, e, j.plan); result.Reached == nil {
		return exitError, err
	}
	report, reportErr := s.ReportOf(result.Reached.Ready())
	if reportErr == nil {
		e.Outcome(report, result.Outputs)
	}
	return verdictCode(report), alsoFailed(s.ui, err, errors.Join(reportErr, s.Retire(j.plan)))
}

func (s *session) saveArtifacts(dir string, j *job, reached *plan.Lab, transcript *view.Transcript, failure error) error {
	a := providers.Artifacts{Shard: j.Shard, Shards: j.Shards, All: j.All, Configuration: j.Lab, Reached: reached, Files: transcript.Files()}
	for _, addr := range slices.Concat(j.Cells, j.Searches) {
		series := artifact.Series{Address: addr}
		if reached != nil && reached.Get(addr) != nil {
			series.ID = reached.Get(addr).ID
		}
		a.Cells = append(a.Cells, series)
	}
	if failure != nil {
		a.Error = failure.Error()
	}
	if j.state != nil {
		state, err := json.MarshalIndent(j.state.Redacted(s.Redactor.Value), "", "  ")
		if err != nil {
			return err
		}
		a.Files["state.json"] = append(state, '\n')
	}
	return s.SaveArtifacts(dir, a)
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
