package main

import (
	"errors"
	"fmt"
	"strings"

	"vlab/cmd/vlab/internal/view"
	"vlab/internal/phrase"
	"vlab/internal/timeline"
	"vlab/providers"
)

// showRun prints the timeline of a run of the only cell or trial. Runs count from 1, as in reports.
func (s *session) showRun(r providers.Report, number int, verbose bool) error {
	cells := r.Cells
	if len(cells) == 0 && len(r.Verdicts()) > 0 {
		return errors.New("a search has its runs in trials. Give -run the ID of one, which the search's report has")
	}
	if len(cells) != 1 {
		lines := []string{"-run needs one cell"}
		for _, c := range cells {
			lines = append(lines, view.RunCommand(c.Series.Address.String(), number))
		}
		return errors.New(strings.Join(lines, "\n  "))
	}
	c := cells[0]
	if number > len(c.Runs) {
		return fmt.Errorf("there is no run %d: %s has %s", number, c.Series.Address, phrase.Count(len(c.Runs), "run"))
	}
	events, err := timeline.Read(c.Dir, c.Runs[number-1].Record)
	if err == nil {
		s.ui.Timeline(c, number, events, verbose)
	}
	return err
}
