package main

import (
	"context"
	"errors"
	"flag"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"vlab/cmd/vlab/internal/view"
	"vlab/internal/judge"
	"vlab/internal/wait"
	"vlab/plan"
	"vlab/schema"
)

func planCommand(flags *flag.FlagSet) action {
	f, format := definePlanFlags(flags), planFormatFlags(flags)
	out := pathFlag(flags, "out", "Save the plan in this `file`, for vlab apply FILE")
	detailed := flags.Bool("detailed-exitcode", false, "Exit with 2 if there are changes")
	return func(ctx context.Context, s *session, _ []string) (exitCode, error) {
		if err := errors.Join(f.check(), format.check()); err != nil {
			return exitError, err
		}
		if *out != "" && *f.base != "" {
			return exitError, errors.New("plan -base looks at no state, so it cannot be saved: run vlab apply -base instead")
		}
		j, shown, err := s.preview(ctx, "plan", f)
		if err == nil && *out != "" {
			s.takeCommit(ctx, j, f.engineFlags)
			if err = j.takeDigests(); err == nil {
				err = plan.Save(*out, j.plan, notes{shown, j.selection})
			}
		}
		if err != nil {
			return exitError, err
		}
		if format.print(s.ui, shown); *out != "" {
			s.ui.PlanSaved(*out)
		}
		if *detailed && !shown.Empty() {
			return exitChanges, nil
		}
		return exitOK, nil
	}
}

func graphCommand(flags *flag.FlagSet) action {
	f, mermaid := definePlanFlags(flags), flags.Bool("mermaid", false, "Print Mermaid, not DOT")
	return func(ctx context.Context, s *session, _ []string) (exitCode, error) {
		if err := f.check(); err != nil {
			return exitError, err
		}
		_, shown, err := s.preview(ctx, "graph", f)
		switch {
		case err != nil:
		case *mermaid:
			s.ui.GraphMermaid(shown)
		default:
			s.ui.GraphDOT(shown)
		}
		return exitOK, err
	}
}

// notes are what a saved plan holds beside the engine's part.
type notes struct {
	Shown     view.Plan `json:"plan"`
	Selection selection `json:"selection"`
}

// job is a plan in the making, or as far as it got.
type job struct {
	selection
	state *plan.State
	plan  *plan.Plan
	// draft is the lab as planned from an empty state, or nil if it did not get that far.
	draft *plan.Plan
	// fresh is the plan for an empty state, with its warnings, if the selection has made that anyway.
	fresh    *plan.Plan
	warnings hcl.Diagnostics
	// unlock is nil until the state is locked.
	unlock func()
}

func (j *job) close() {
	if j.unlock != nil {
		j.unlock()
	}
}

// preview plans for a command that changes nothing. With -base it shows how the two versions
// differ, and the steps that it takes to run the cells concerned where nothing is built yet.
func (s *session) preview(ctx context.Context, command string, f *planFlags) (*job, view.Plan, error) {
	var j job
	defer j.close()
	req, comparison, err := s.request(ctx, &j, f)
	if err != nil {
		return nil, view.Plan{}, err
	}
	if j.fresh != nil && !s.Store.Exists() {
		j.plan = j.fresh
		err := s.diagnose(req.Config, j.warnings) // first, for the view takes the warnings that were shown
		return &j, s.describe(&j, f.engineFlags), err
	}
	if comparison == nil {
		if err := s.plan(ctx, command, &j, req, f.engineFlags, s.Engine.Plan); err != nil {
			return nil, view.Plan{}, err
		}
		return &j, s.describe(&j, f.engineFlags), nil
	}
	req.State = plan.NewState()
	fresh, diags := s.Engine.Plan(ctx, req)
	if err := s.diagnose(req.Config, diags); err != nil {
		return nil, view.Plan{}, err
	}
	comparison.Afterwards = fresh.Afterwards
	forecasts := s.Forecasts(comparison)
	maps.DeleteFunc(forecasts, func(addr schema.Addr, _ []judge.Forecast) bool {
		_, chosen := slices.BinarySearchFunc(j.Cells, addr, schema.Addr.Compare)
		return !chosen
	})
	return &j, s.ui.NewPlan(j.Scope, comparison, forecasts, s.SearchForecasts(comparison), fresh.Steps, fresh.Estimate(int(f.parallelism))), nil
}

// planner is [plan.Engine.Plan], or what makes a saved plan again.
type planner func(context.Context, plan.Request) (*plan.Plan, hcl.Diagnostics)

// plan locks and reads the state, and plans from it. The caller closes the job, also after an error.
func (s *session) plan(ctx context.Context, command string, j *job, req plan.Request, f *engineFlags, planner planner) (err error) {
	ctx, stop := wait.Report(ctx, s.ui.Waiting)
	defer stop()
	if j.state, j.unlock, err = s.lockedState(ctx, command, *f.lockTimeout, command == "apply"); err != nil {
		return err
	}
	req.State = j.state
	var diags hcl.Diagnostics
	j.plan, diags = planner(ctx, req)
	return s.diagnose(req.Config, diags)
}

func (s *session) describe(j *job, f *engineFlags) view.Plan {
	return s.ui.NewPlan(j.Scope, j.plan, s.Forecasts(j.plan), s.SearchForecasts(j.plan), j.plan.Steps, j.plan.Estimate(int(f.parallelism)))
}

// planFormat is how a plan is printed.
type planFormat struct {
	json, markdown, verbose *bool
}

func planFormatFlags(flags *flag.FlagSet) planFormat {
	return planFormat{jsonFlag(flags), flags.Bool("markdown", false, "Print the plan as a comment for a pull request"), wholePlanFlag(flags)}
}

func wholePlanFlag(flags *flag.FlagSet) *bool {
	return flags.Bool("verbose", false, "Show the whole plan: also defaults, unchanged overrides, and each instance and step by itself")
}

func (f planFormat) check() error {
	if *f.json && *f.markdown {
		return errors.New("choose -json or -markdown")
	}
	return nil
}

func (f planFormat) print(ui *view.UI, p view.Plan) {
	switch p.Verbose = *f.verbose; {
	case *f.json:
		ui.PlanJSON(p)
	case *f.markdown:
		ui.PlanMarkdown(p)
	default:
		ui.Plan(p)
	}
}
