package main

import (
	"context"
	"flag"

	"vlab/cmd/vlab/internal/view"
	"vlab/plan"
	"vlab/schema"
)

func planCommand(flags *flag.FlagSet) action {
	f, replace, asJSON := defineEngineFlags(flags), replaceFlag(flags), jsonFlag(flags)
	detailed := flags.Bool("detailed-exitcode", false, "Exit with 2 if there are changes")
	return func(ctx context.Context, s *session, _ []string) (exitCode, error) {
		p, _, unlock, err := s.plan(ctx, "plan", f, *replace)
		if err != nil {
			return exitError, err
		}
		defer unlock()
		if *asJSON {
			s.ui.PlanJSON(s.describe(p, f))
		} else {
			s.ui.Plan(s.describe(p, f))
		}
		if *detailed && !p.Empty() {
			return exitChanges, nil
		}
		return exitOK, nil
	}
}

// plan makes a plan for the command, and returns with the state locked unless it fails.
func (s *session) plan(ctx context.Context, command string, f *engineFlags, replace []schema.Addr) (*plan.Plan, *plan.State, func(), error) {
	config, vars, err := s.load(*f.inputs)
	if err != nil {
		return nil, nil, nil, err
	}
	state, unlock, err := s.lockedState(ctx, command, f.lockTimeout, command == "apply")
	if err != nil {
		return nil, nil, nil, err
	}
	p, diags := s.Engine.Plan(ctx, plan.Request{Config: config, Variables: vars, State: state, Replace: replace})
	if err := s.diagnose(config, diags); err != nil {
		unlock()
		return nil, nil, nil, err
	}
	return p, state, unlock, nil
}

func (s *session) describe(p *plan.Plan, f *engineFlags) view.Plan {
	return view.Plan{Plan: p, Forecasts: s.Forecasts(p), Estimate: p.Estimate(int(f.parallelism))}
}
