package main

import (
	"errors"
	"fmt"
	"strings"

	"vlab/cmd/vlab/internal/view"
	"vlab/internal/judge"
	"vlab/internal/phrase"
	"vlab/internal/timeline"
)

// showRun prints the timeline of a run of the only cell. Runs count from 1, as in reports.
func (s *session) showRun(cells []judge.Cell, number int, verbose bool) error {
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
