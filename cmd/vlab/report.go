package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"slices"

	"vlab/cmd/vlab/internal/view"
	"vlab/internal/judge"
	"vlab/providers"
)

// resultCommands work on the records alone.
func resultCommands() []command {
	return []command{
		{"report", "Show the latest results of each cell and search, or of one", "[NAME]", reportCommand},
		{"compare", "Tell how two cells, series or folders of results differ", "A B", compareCommand},
	}
}

// reportFormat is a flag that chooses how a report is printed.
type reportFormat struct {
	name, usage string
	print       func(*view.UI, providers.Report)
	history     func(*view.UI, providers.History)
	chosen      bool
}

func reportCommand(flags *flag.FlagSet) action {
	formats := []*reportFormat{
		{name: "json", usage: "Print JSON", print: (*view.UI).ReportJSON, history: (*view.UI).HistoryJSON},
		{name: "markdown", usage: "Print Markdown, for a comment or a job's summary", print: (*view.UI).ReportMarkdown, history: (*view.UI).HistoryMarkdown},
		{name: "junit", usage: "Print JUnit XML, with a test for each expectation", print: (*view.UI).ReportJUnit, history: (*view.UI).HistoryJUnit},
		{name: "csv", usage: "Print CSV, with a row for each run", print: (*view.UI).ReportCSV, history: (*view.UI).HistoryCSV},
		{name: "html", usage: "Print one page with charts and timelines", print: (*view.UI).ReportHTML, history: (*view.UI).HistoryHTML},
	}
	for _, f := range formats {
		flags.BoolVar(&f.chosen, f.name, false, f.usage)
	}
	from := fromFlag(flags)
	history := flags.Bool("history", false, "List every series, and show how each metric moved over the builds")
	verbose := flags.Bool("verbose", false, "With -run, print every line of the timeline")
	var number positive
	flags.Func("run", "Print the timeline of the run with this `number`", number.Set)

	return func(_ context.Context, s *session, operands []string) (exitCode, error) {
		chosen := slices.DeleteFunc(slices.Clone(formats), func(f *reportFormat) bool { return !f.chosen })
		switch {
		case len(chosen) > 1:
			return exitError, fmt.Errorf("-%s and -%s exclude each other: run vlab report once for each", chosen[0].name, chosen[1].name)
		case number > 0 && len(chosen) > 0:
			return exitError, fmt.Errorf("-run prints text, and cannot be combined with -%s", chosen[0].name)
		case number > 0 && *history:
			return exitError, errors.New("-run and -history exclude each other. For a run of an earlier series, name the series")
		case *verbose && number == 0:
			return exitError, errors.New("-verbose prints the whole timeline of one run: add -run=NUMBER")
		}
		query := providers.Query{From: *from}
		if len(operands) > 0 {
			query.Name = operands[0]
		}
		if *history {
			show := (*view.UI).History
			if len(chosen) > 0 {
				show = chosen[0].history
			}
			return s.showHistory(query, show)
		}
		report, err := s.Report(query)
		if err != nil {
			return exitError, err
		}
		switch {
		case number > 0:
			err = s.showRun(report, int(number), *verbose)
		case len(chosen) > 0:
			chosen[0].print(s.ui, report)
		case len(report.Verdicts())+len(report.Errors) == 0:
			s.ui.Raw("No cell had to run.\n")
		default:
			s.ui.Report(report)
		}
		return verdictCode(report), errors.Join(err, report.Err())
	}
}

// showHistory gives no verdict: what an earlier series did says nothing of the lab as it is.
func (s *session) showHistory(query providers.Query, show func(*view.UI, providers.History)) (exitCode, error) {
	history, err := s.History(query)
	if err != nil {
		return exitError, err
	}
	for _, warning := range history.Warnings {
		s.ui.Warn(warning)
	}
	show(s.ui, history)
	return exitOK, history.Err()
}

func fromFlag(flags *flag.FlagSet) *[]string {
	var dirs []string
	onPath(flags, "from", "Read a `folder` of artifacts, a folder of those, or another lab. May be repeated", func(dir string) {
		dirs = append(dirs, dir)
	})
	return &dirs
}

func verdictCode(r providers.Report) exitCode {
	switch r.Verdict() {
	case judge.Fails:
		return exitFails
	case judge.Inconclusive:
		return exitInconclusive
	default:
		return exitOK
	}
}
