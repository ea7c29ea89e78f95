package main

import (
	"context"
	"errors"
	"flag"
	"slices"
	"strings"

	"vlab/cmd/vlab/internal/view"
	"vlab/internal/doctor"
	"vlab/plan"
	"vlab/providers"
	"vlab/schema"
)

func doctorCommand(flags *flag.FlagSet) action {
	inputs, asJSON, approval := variableFlags(flags), jsonFlag(flags), approvalFlag(flags)
	prune := flags.Bool("prune", false, "Remove the clusters of all labs whose state is gone, or of the one in LOST-FOLDER")
	return func(ctx context.Context, s *session, folder []string) (exitCode, error) {
		p := s.planIfPossible(ctx, *inputs)
		d := view.Doctor{Findings: s.Examine(ctx, p, 0), SawLab: p != nil}
		var err error
		// The engine is checked first, and alone if it does not answer.
		if len(d.Findings) > 1 {
			d.Leftovers, err = s.Leftovers(ctx, strings.Join(folder, ""))
		}
		if err == nil && *prune && len(d.Leftovers) > 0 {
			d.Pruned, err = true, s.prune(ctx, d.Leftovers, approval)
		}
		if err != nil {
			return exitError, err
		}
		if s.ui.Doctor(d, *asJSON); anyFails(d.Findings) {
			return exitError, nil
		}
		return exitOK, nil
	}
}

// prune asks first, because a lab whose folder was moved looks lost from anywhere else.
func (s *session) prune(ctx context.Context, leftovers []doctor.Leftover, approval *approval) error {
	if !approval.given {
		s.ui.ToPrune(leftovers)
	}
	err := approval.possible("doctor -prune")
	if err == nil {
		err = approval.ask(ctx, s, "remove them")
	}
	if err != nil {
		return err
	}
	for _, leftover := range leftovers {
		err = errors.Join(err, s.Prune(ctx, leftover))
	}
	return err
}

// planIfPossible returns nil if there is no lab here or it cannot be planned, for that is just when
// a doctor is needed. It takes no lock, as it changes nothing.
func (s *session) planIfPossible(ctx context.Context, inputs []schema.Input) *plan.Plan {
	config, vars, diags := s.read(inputs)
	state, err := s.Store.Load()
	if diags.HasErrors() || err != nil {
		return nil
	}
	p, _ := s.Engine.Plan(ctx, plan.Request{Config: config, Variables: vars, State: state})
	return p
}

// checkHost stops an apply whose new clusters the host cannot carry.
func (s *session) checkHost(ctx context.Context, p *plan.Plan, atOnce int) error {
	if !providers.Builds(p) {
		return nil
	}
	findings := s.Examine(ctx, p, atOnce)
	if s.ui.HostProblems(findings); anyFails(findings) {
		return errors.New("this host cannot carry the lab, so nothing was changed. To try all the same, add -skip-checks")
	}
	return nil
}

func anyFails(findings []doctor.Finding) bool {
	return slices.ContainsFunc(findings, func(f doctor.Finding) bool { return f.Status == doctor.Failed })
}
