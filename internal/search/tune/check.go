package tune

import (
	"errors"
	"fmt"
	"slices"

	"vlab/internal/judge"
	"vlab/internal/record"
)

// Check returns an error if a question and its trials do not fit together, as in records that someone has edited.
// [Next], [Estimate] and [Judge] rely on it.
func Check(q *record.Tune, trials []judge.Cell) error {
	if q == nil || len(q.Cells) == 0 || slices.ContainsFunc(q.Vary, func(axis record.Axis) bool { return axis.Blocks < 0 }) {
		return errors.New("it has no whole question")
	}
	if _, known := judge.Lookup(q.Metric); !known {
		return fmt.Errorf("this vlab has no metric %q", q.Metric)
	}
	for _, o := range slices.Concat(q.Options, q.Front) {
		fits := len(o.Picks) == len(q.Vary) && len(o.Cells) == len(q.Cells)
		for i := 0; fits && i < len(o.Picks); i++ {
			fits = 0 <= o.Picks[i] && o.Picks[i] < len(q.Vary[i].Values)
		}
		if !fits {
			return errors.New("an option does not fit its lists")
		}
	}
	for i, trial := range trials {
		if c := trial.Series.Candidate; c == nil || c.Option < 0 || c.Option >= len(q.Options) || c.Cell < 0 || c.Cell >= len(q.Cells) {
			return fmt.Errorf("trial %d is not one of its candidates'", i+1)
		}
	}
	return nil
}
