package main

import (
	"context"
	"flag"

	"github.com/hashicorp/hcl/v2"

	"vlab/schema"
)

// writingCommands work on the HCL alone.
func writingCommands() []command {
	return []command{
		{"init", "Write a starter lab. A lab works without it", "[FOLDER]", initCommand},
		{"validate", "Check the lab. Needs no Docker", "", validateCommand},
		{"fmt", "Lay out HCL files in the standard way", "[PATH...]", fmtCommand},
	}
}

func validateCommand(flags *flag.FlagSet) action {
	inputs, asJSON := variableFlags(flags), jsonFlag(flags)
	return func(_ context.Context, s *session, _ []string) (exitCode, error) {
		config, vars, diags := s.check(*inputs)
		if *asJSON {
			s.ui.ValidationJSON(diags, vars.UnsetNames())
		} else if s.ui.Problems(config.Files(), diags); !diags.HasErrors() {
			s.ui.Valid(len(vars.UnsetNames()))
		}
		if diags.HasErrors() {
			return exitError, errReported
		}
		return exitOK, nil
	}
}

// check is all that can be found without a state.
func (s *session) check(inputs []schema.Input) (*schema.Config, schema.Variables, hcl.Diagnostics) {
	config, vars, diags := s.read(inputs)
	return config, vars, schema.Tidy(append(diags, s.Engine.Validate(config, vars)...))
}
