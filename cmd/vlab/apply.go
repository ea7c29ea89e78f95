package main

import (
	"bufio"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"

	"golang.org/x/term"

	"vlab/plan"
)

func applyCommand(flags *flag.FlagSet) action {
	f, replace, approval := defineEngineFlags(flags), replaceFlag(flags), approvalFlag(flags)
	return func(ctx context.Context, s *session, _ []string) (exitCode, error) {
		if err := approval.possible("apply"); err != nil {
			return exitError, err
		}
		p, state, unlock, err := s.plan(ctx, "apply", f, *replace)
		if err != nil {
			return exitError, err
		}
		defer unlock()
		if err := s.execute(ctx, "apply", p, f, approval); err != nil {
			return exitError, err
		}
		cells, err := s.ReportOf(state)
		if err != nil {
			return exitError, err
		}
		s.ui.Outcome(cells, state.Outputs)
		return verdictCode(cells), nil
	}
}

// Destroy works from the state alone. It takes the variables' flags so that one command line serves
// apply and destroy.
func destroyCommand(flags *flag.FlagSet) action {
	f, approval := defineEngineFlags(flags), approvalFlag(flags)
	return func(ctx context.Context, s *session, _ []string) (exitCode, error) {
		if err := approval.possible("destroy"); err != nil {
			return exitError, err
		}
		state, unlock, err := s.lockedState(ctx, "destroy", f.lockTimeout, false)
		if err != nil {
			return exitError, err
		}
		defer unlock()
		p, err := s.Engine.Destroy(state)
		if err != nil {
			return exitError, err
		}
		if p.Empty() {
			s.ui.Raw("Nothing to destroy.\n")
			return exitOK, nil
		}
		return exitOK, s.execute(ctx, "destroy", p, f, approval)
	}
}

// execute shows a plan, asks, and applies it.
func (s *session) execute(ctx context.Context, command string, p *plan.Plan, f *engineFlags, approval *approval) error {
	s.ui.Plan(s.describe(p, f))
	if err := s.checkHost(ctx, p, 0); err != nil {
		return err
	}
	if !p.Empty() {
		if err := approval.ask(ctx, s, command); err != nil {
			return err
		}
	}
	progress := s.ui.Progress(len(p.Steps))
	stop := context.AfterFunc(ctx, progress.Interrupted)
	result, err := p.Apply(ctx, plan.ApplyOptions{Save: s.Store.Save, Parallelism: int(f.parallelism), Observer: progress})
	stop()
	progress.Finish(command, result)
	if err == nil && !result.OK() {
		return errReported
	}
	return err
}

// approval is the user's consent to change things.
type approval struct {
	given bool
}

func approvalFlag(flags *flag.FlagSet) *approval {
	var a approval
	flags.BoolVar(&a.given, "auto-approve", false, "Do not ask before making changes")
	return &a
}

// possible fails before any work is done if there is nobody to ask.
func (a *approval) possible(command string) error {
	if a.given || term.IsTerminal(int(os.Stdin.Fd())) {
		return nil
	}
	return fmt.Errorf("there is no terminal on which to ask for approval: run vlab %s -auto-approve", command)
}

func (a *approval) ask(ctx context.Context, s *session, command string) error {
	if a.given {
		return nil
	}
	s.ui.Ask(command)
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(os.Stdin).ReadString('\n') // no answer is not a yes
		answer <- strings.TrimSpace(line)
	}()
	select {
	case line := <-answer:
		if line == "yes" {
			return nil
		}
	case <-ctx.Done():
	}
	return errors.New("not approved, so nothing was changed")
}
