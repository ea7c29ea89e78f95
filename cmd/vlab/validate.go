package main

import (
	"context"
	"flag"
)

// writingCommands work on the HCL alone.
func writingCommands() []command {
	return []command{
		{"validate", "Check the lab. Needs no Docker", "", validateCommand},
	}
}

func validateCommand(flags *flag.FlagSet) action {
	inputs := variableFlags(flags)
	return func(_ context.Context, s *session, _ []string) (exitCode, error) {
		config, vars, err := s.load(*inputs)
		if err == nil {
			err = s.diagnose(config, s.Engine.Validate(config, vars))
		}
		if err == nil {
			s.ui.Valid(len(vars.Unset()))
		}
		return exitOK, err
	}
}
