package main

import (
	"context"
	"flag"
	"slices"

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

// check reads, binds and evaluates the lab. It goes on after errors, to find them all at once.
func (s *session) check(inputs []schema.Input) (*schema.Config, schema.Variables, hcl.Diagnostics) {
	config, loading := schema.Load(".", s.Engine.Types())
	vars, binding := config.Bind(append(ambientVariables(), inputs...))
	return config, vars, schema.Tidy(slices.Concat(loading, binding, s.Engine.Validate(config, vars)))
}
