package main

import (
	"context"
	"flag"

	"vlab/cmd/vlab/internal/view"
)

func completionCommand(*flag.FlagSet) action {
	return func(_ context.Context, s *session, operands []string) (exitCode, error) {
		var all []view.Completable
		for _, c := range commands() {
			flags := new(globals).flags(c.name)
			c.define(flags)
			all = append(all, view.Completable{Name: c.name, Summary: c.summary, Flags: completable(flags), Words: c.words()})
		}
		switch first := completable(new(globals).flags("vlab")); operands[0] {
		case "bash":
			s.ui.BashCompletion(first, all)
		case "zsh":
			s.ui.ZshCompletion(first, all)
		case "fish":
			s.ui.FishCompletion(first, all)
		}
		return exitOK, nil
	}
}

func completable(flags *flag.FlagSet) (all []view.CompletableFlag) {
	flags.VisitAll(func(f *flag.Flag) {
		value, usage := flag.UnquoteUsage(f)
		all = append(all, view.CompletableFlag{Name: f.Name, Usage: usage, TakesValue: value != ""})
	})
	return all
}
