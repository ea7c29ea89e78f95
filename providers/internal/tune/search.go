package tune

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"path/filepath"
	"slices"
	"time"

	"vlab/internal/judge"
	"vlab/internal/record"
	"vlab/internal/search/tune"
	"vlab/internal/wait"
	"vlab/plan"
	"vlab/providers/internal/cell"
)

// search is a tune under way.
type search struct {
	Provider
	task *plan.Task
	record.Stored
	trials []judge.Cell
	// charged is the moment up to which the budget has been charged.
	charged time.Time
	// lab is the lab as it is installed, under the settings of an option, or else asWritten.
	lab    *plan.Lab
	option int
}

const asWritten = -1

// search is the tune's step. The engine puts the install back when it ends.
func (p Provider) search(ctx context.Context, task *plan.Task) error {
	s := &search{Provider: p, task: task, charged: time.Now()}
	if err := s.open(ctx); err != nil {
		return err
	}
	for step, ok := tune.Next(s.Tune, s.trials); ok; step, ok = tune.Next(s.Tune, s.trials) {
		if err := s.try(ctx, step); err != nil {
			return err
		}
	}
	result, settings := tune.Judge(s.Series, s.trials), map[string]string{}
	if result.Best != nil {
		settings = result.Best.Settings
	}
	verdict.Set(task.Resource.Computed, string(result.Verdict))
	best.Set(task.Resource.Computed, settings)
	return nil
}

// open starts the series, or reads the one that exists and gives it the current budget.
func (s *search) open(ctx context.Context) (err error) {
	r := s.task.Resource
	if err := s.install(ctx, asWritten); err != nil {
		return err
	}
	s.Dir = s.cells.Dir(r)
	if s.Series, err = s.cells.Open(r, func() (*record.Series, error) { return s.newSeries(ctx) }); err != nil {
		return err
	}
	if s.trials, err = trialsOf(s.Stored); err != nil {
		return err
	}
	s.Tune.Budget = budget.Get(r.Args)
	return s.Dir.SaveSeries(s.Series, s.host.Redactor)
}

func (s *search) newSeries(ctx context.Context) (*record.Series, error) {
	r := s.task.Resource
	measured := s.lab.Get(of.Get(r.Args))
	series := &record.Series{
		Address: r.Addr, ID: r.ID, Started: time.Now(), Inputs: inputsOf(r, s.lab), Tune: new(*questionOf(r)),
		Environments: cell.Environments(measured.Args), Fault: s.cells.Experiment(measured, s.lab).Scenario.Title(),
	}
	if len(series.Tune.Options) == 0 { // nothing will run, so nothing has been loaded
		return series, nil
	}
	for _, addr := range cellsOf(r.Args) {
		images, err := s.cells.Images(ctx, s.lab.Get(addr), s.lab)
		if err != nil {
			return nil, err
		}
		series.Images = append(series.Images, slices.DeleteFunc(images, func(i record.Image) bool { return slices.Contains(series.Images, i) })...)
	}
	return series, nil
}

// charge adds the time since the last charge to what the tune has spent. A kill loses only the rest.
func (s *search) charge() error {
	now := time.Now()
	s.Tune.Spent, s.charged = s.Tune.Spent+now.Sub(s.charged), now
	return s.Dir.SaveSeries(s.Series, s.host.Redactor)
}

func (s *search) install(ctx context.Context, option int) (err error) {
	v := plan.Variation{Of: on.Get(s.task.Resource.Args)}
	if option != asWritten {
		v.Settings = s.candidate(tune.Step{Option: option}).Settings
	}
	s.lab, err = s.task.Vary(ctx, v)
	s.option = option
	return err
}

func (s *search) candidate(step tune.Step) *record.Candidate {
	settings := tune.Settings(s.Tune.Vary, s.Tune.Options[step.Option].Picks)
	return &record.Candidate{Option: step.Option, Cell: step.Cell, Settings: settings, Fresh: step.Fresh}
}

// try runs a step's trial for as long as the chooser stays with it.
func (s *search) try(ctx context.Context, step tune.Step) error {
	i := slices.IndexFunc(s.trials, func(trial judge.Cell) bool { return tune.StepOf(trial) == step })
	if i < 0 {
		i = len(s.trials)
	}
	if s.option != step.Option {
		s.task.Note("trying " + tune.Title(s.Tune.Vary, s.Tune.Options[step.Option].Picks))
		if err := s.install(ctx, step.Option); err != nil {
			return s.giveUp(ctx, step, i, err)
		}
	}
	var unsaved error
	runs, warmups := step.Runs(s.Tune)
	addr := s.Tune.Cells[step.Cell].Address
	title := addr.String()
	if step.Fresh {
		title = "confirming " + title
	}
	_, err := s.cells.Try(ctx, s.task, cell.Trial{
		Cell: s.lab.Get(addr), Lab: s.lab, Dir: s.Dir.Trial(i + 1), Title: title, Seed: s.seed(i), Warmups: warmups,
		Describe: func(series *record.Series) { series.Runs, series.Candidate = runs, s.candidate(step) },
		More: func(trial judge.Cell) bool {
			s.keep(i, trial)
			unsaved = s.charge()
			next, ok := tune.Next(s.Tune, s.trials)
			return unsaved == nil && ok && next == step
		},
	})
	// An install can be ready by Kubernetes' account, and still never serve the workload.
	if _, timedOut := errors.AsType[*wait.Timeout](err); timedOut && !s.hasRun(step.Option) {
		return s.giveUp(ctx, step, i, err)
	}
	return errors.Join(err, unsaved, s.charge())
}

func (s *search) hasRun(option int) bool {
	return slices.ContainsFunc(s.trials, func(trial judge.Cell) bool { return tune.StepOf(trial).Option == option && len(trial.Runs) > 0 })
}

// keep replaces the i-th trial, or adds it.
func (s *search) keep(i int, trial judge.Cell) {
	s.trials = slices.Replace(s.trials, i, min(i+1, len(s.trials)), trial)
}

// seed gives each trial delays of its own.
func (s *search) seed(i int) uint64 {
	hash := fnv.New32a()
	fmt.Fprint(hash, s.ID, i)
	return uint64(hash.Sum32())
}

// giveUp records in the i-th trial that a candidate's install did not come up. If the install as it is written does not
// come up either, the settings are not to blame.
func (s *search) giveUp(ctx context.Context, step tune.Step, i int, cause error) error {
	if _, spoiled := errors.AsType[*plan.Spoiled](cause); spoiled || ctx.Err() != nil || s.install(ctx, asWritten) != nil {
		return errors.Join(cause, s.charge())
	}
	dir := s.Dir.Trial(i + 1)
	trial := judge.Cell{Dir: dir, Series: &record.Series{
		Address: s.Tune.Cells[step.Cell].Address, ID: s.ID + "-" + filepath.Base(string(dir)), Started: time.Now(),
		Environments: s.Environments, Candidate: s.candidate(step),
	}}
	if i < len(s.trials) {
		trial = s.trials[i]
	}
	trial.Series.Candidate.Down = s.host.Redactor.Text("the install did not come up: " + cause.Error())
	s.task.Note(trial.Series.Candidate.Down)
	s.keep(i, trial)
	return errors.Join(trial.Dir.SaveSeries(trial.Series, s.host.Redactor), s.charge())
}
