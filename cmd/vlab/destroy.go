package main

import (
	"context"
	"flag"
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
	if j.state, j.unlock, err = s.lockedState(ctx, "destroy", *e.lockTimeout, false); err != nil {
		return err
	}
	j.Targets = *e.targets
	if j.plan, err = s.Engine.Destroy(j.state, j.Targets...); err != nil {
		return err
	}
	if !j.plan.Empty() {
		s.readSecrets(*e.inputs)
		_, err = s.execute(ctx, e, &j)
	} else if !*e.asJSON {
		s.ui.Raw("Nothing to destroy.\n")
	}
	return err
}
