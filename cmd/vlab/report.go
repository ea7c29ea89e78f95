package main

import (
	"context"
	"errors"
	"flag"

	"vlab/providers"
)

// resultCommands work on the records alone.
func resultCommands() []command {
	return []command{
		{"report", "Show the latest results of each cell", "", reportCommand},
	}
}

func reportCommand(flags *flag.FlagSet) action {
	asJSON := jsonFlag(flags)
	return func(_ context.Context, s *session, _ []string) (exitCode, error) {
		cells, err := s.Report()
		switch {
		case err != nil:
			return exitError, err
		case len(cells) == 0:
			// In a pipeline, a report of nothing must not look like a pass.
			return exitError, errors.New("there are no results here yet: run vlab apply")
		case *asJSON:
			s.ui.ReportJSON(cells)
		default:
			s.ui.Report(cells)
		}
		return verdictCode(cells), nil
	}
}

func verdictCode(cells []providers.Cell) exitCode {
	worst := providers.Measured
	for _, cell := range cells {
		worst = worst.Worse(cell.Verdict)
	}
	switch worst {
	case providers.Fails:
		return exitFails
	case providers.Inconclusive:
		return exitInconclusive
	default:
		return exitOK
	}
}
