package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"slices"
	"time"

	"vlab/internal/phrase"
	"vlab/internal/wait"
	"vlab/plan"
	"vlab/schema"
)

func stateCommand(flags *flag.FlagSet) action {
	lockTimeout := lockTimeoutFlag(flags)
	return func(ctx context.Context, s *session, operands []string) (code exitCode, err error) {
		verb, addrs := operands[0], make([]schema.Addr, len(operands)-1)
		for i, text := range operands[1:] {
			if addrs[i], err = schema.ParseAddr(text); err != nil {
				return exitError, err
			}
		}
		if verb != "list" && len(addrs) == 0 {
			return exitError, errors.New("name an address: vlab state list shows them")
		}
		if verb == "rm" {
			return exitOK, s.forget(ctx, addrs, *lockTimeout)
		}
		state, err := s.shownState()
		if err != nil {
			return exitError, err
		}
		resources, err := stored(state, addrs)
		switch {
		case err != nil:
		case verb == "list":
			s.ui.Addresses(resources)
		default:
			s.ui.Resources(resources)
		}
		return exitOK, err
	}
}

// stored returns the resources that the addresses cover, or without addresses all.
func stored(state *plan.State, addrs []schema.Addr) ([]*plan.Resource, error) {
	all := state.Lab.All()
	for _, addr := range addrs {
		if !slices.ContainsFunc(all, func(r *plan.Resource) bool { return addr.Covers(r.Addr) }) {
			var names []string
			for _, r := range all {
				names = append(names, r.Addr.String())
			}
			return nil, fmt.Errorf("the state has no %s.%s", addr, phrase.Suggest(addr.String(), names))
		}
	}
	return slices.DeleteFunc(all, func(r *plan.Resource) bool {
		return len(addrs) > 0 && !slices.ContainsFunc(addrs, func(addr schema.Addr) bool { return addr.Covers(r.Addr) })
	}), nil
}

func (s *session) forget(ctx context.Context, addrs []schema.Addr, lockTimeout time.Duration) error {
	ctx, stop := wait.Report(ctx, s.ui.Waiting)
	defer stop()
	state, unlock, err := s.lockedState(ctx, "state rm", lockTimeout, false)
	if err != nil {
		return err
	}
	defer unlock()
	if _, err := stored(state, addrs); err != nil {
		return err
	}
	var forgotten []schema.Addr
	for _, addr := range addrs {
		forgotten = append(forgotten, state.Forget(addr)...)
	}
	if err := s.Store.Save(state); err != nil {
		return err
	}
	s.ui.Forgotten(forgotten)
	return nil
}
