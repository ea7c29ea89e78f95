package main

import (
	"context"
	"flag"

	"vlab/providers"
)

// A difference is no verdict, so compare exits with 0 whatever it finds.
func compareCommand(flags *flag.FlagSet) action {
	asJSON, from := jsonFlag(flags), fromFlag(flags)
	return func(_ context.Context, s *session, operands []string) (exitCode, error) {
		comparison, err := s.Compare(*from, operands[0], operands[1])
		switch {
		case err != nil:
			return exitError, err
		case *asJSON:
			s.ui.ComparisonJSON(comparison)
		default:
			s.ui.Comparison(comparison)
		}
		return exitOK, providers.Report{Errors: comparison.Errors}.Err()
	}
}
