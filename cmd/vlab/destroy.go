package main

import (
	"context"
	"flag"
	"fmt"

	"github.com/hashicorp/hcl/v2"

	"vlab/internal/phrase"
	"vlab/internal/wait"
)

// Destroy works from the state alone. It takes the variables' flags so that one command line serves
// apply and destroy.
func destroyCommand(flags *flag.FlagSet) action {
	e := newExecution("destroy", flags, defineEngineFlags(flags))
	return func(ctx context.Context, s *session, _ []string) (exitCode, error) {
		return e.narrate(s.ui, func() (exitCode, error) { return exitOK, s.destroy(ctx, e) })
	}
}

func (s *session) destroy(ctx context.Context, e *execution) (err error) {
	if err := e.approvable(); err != nil {
		return err
	}
	var j job
	defer j.close()
	reporting, stop := wait.Report(ctx, s.ui.Waiting)
	j.state, j.unlock, err = s.lockedState(reporting, "destroy", *e.lockTimeout, false)
	if stop(); err != nil {
		return err
	}
	j.Targets = *e.targets
	if j.plan, err = s.Engine.Destroy(j.state, j.Targets...); err != nil {
		return err
	}
	if len(j.state.Lab.All()) == 0 {
		// This comes before the outputs are dropped, for that would take the backup with it.
		if forgotten, err := s.Store.Forgotten(); err != nil {
			return err
		} else if len(forgotten) > 0 {
			s.warnOfBackup(forgotten)
			return nil
		}
	}
	if j.plan.Empty() {
		if !*e.asJSON {
			s.ui.Raw("Nothing to destroy.\n")
		}
		return nil
	}
	s.readSecrets(*e.inputs)
	if err := s.propose(ctx, e, &j); err != nil {
		return err
	}
	_, err = s.execute(ctx, e, j.plan)
	return err
}

func (s *session) warnOfBackup(forgotten []string) {
	s.ui.Problems(nil, hcl.Diagnostics{{
		Severity: hcl.DiagWarning, Summary: "The state is empty, but its backup is not",
		Detail: fmt.Sprintf("%s has %s, which the state has forgotten and which may still exist. "+
			"To destroy that too, move the backup into the state's place. If it is gone, remove the backup.", s.Store.Backup(), phrase.And(forgotten)),
	}})
}
