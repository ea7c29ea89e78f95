package cell

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"vlab/internal/experiment"
	"vlab/internal/judge"
	"vlab/internal/record"
	"vlab/internal/run"
	"vlab/internal/session"
	"vlab/plan"
)

// Trial is a series of runs that a search has chosen.
type Trial struct {
	// Cell has passed its check, and need not be in Lab. It runs on its first environment, and has no destructive fault.
	Cell *plan.Resource
	Lab  *plan.Lab
	Dir  record.Dir
	// Title starts each line of progress.
	Title string
	// Seed picks the delays before the faults, which any number of runs spread evenly over the timers' phases.
	Seed uint64
	// Warmups is how many runs come first and do not count. The cell's own number is not used.
	Warmups int
	// Untimed is the experiment's.
	Untimed bool
	// Describe completes the series before it is first saved. That has the cell's runs and expectations.
	Describe func(*record.Series)
	// More is asked before each run, also before the first of a resumed trial.
	More func(judge.Cell) bool
}

// Experiment returns that of a checked cell on its first environment.
func (p Provider) Experiment(cell *plan.Resource, in *plan.Lab) experiment.Experiment {
	return p.experimentOn(on.Get(cell.Args)[0], cell.Args, in)
}

// Try begins a trial or resumes it, and returns it judged. It saves each run as it ends.
func (p Provider) Try(ctx context.Context, task *plan.Task, t Trial) (judge.Cell, error) {
	if err := p.begin(ctx, task, t); err != nil {
		return judge.Cell{}, err
	}
	trial, err := newReader(nil).judge(t.Dir)
	if err != nil || !t.More(trial) {
		return trial, err
	}
	e := p.Experiment(t.Cell, t.Lab)
	e.Untimed = t.Untimed
	doing := func(text string) { task.Doing(t.Title + ": " + text) }
	err = session.With(ctx, p.host, e, doing, func(ctx context.Context, runner *run.Runner) error {
		for more := true; more; more = t.More(trial) {
			n := len(trial.Runs)
			summary := p.outline(runner, freeName(0, trial.Runs), t.Seed, n, e.Period())
			summary.Warmup = n < t.Warmups
			measured, err := p.perform(ctx, task, runner, t.Dir, summary, fmt.Sprintf("%s, run %d", t.Title, n+1), trial.Series.Expectations)
			if err != nil {
				return err
			}
			trial = judge.Judge(trial.Series, append(trial.Runs, measured))
			trial.Dir = t.Dir
		}
		return nil
	})
	return trial, err
}

func (p Provider) begin(ctx context.Context, task *plan.Task, t Trial) error {
	if _, err := t.Dir.Series(); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	series, err := p.newSeries(ctx, t.Cell, t.Lab)
	if err != nil {
		return err
	}
	series.ID = task.Resource.ID + "-" + filepath.Base(string(t.Dir))
	t.Describe(series)
	return t.Dir.SaveSeries(series, p.host.Redactor)
}

// Trials judges those of the search in a folder, in order.
func Trials(search record.Dir) ([]judge.Cell, error) {
	trials, err := search.Trials()
	if err != nil {
		return nil, err
	}
	cells, errs := ReportEach(trials, nil)
	return cells, errors.Join(errs...)
}
