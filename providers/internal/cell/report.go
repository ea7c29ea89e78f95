package cell

import (
	"errors"
	"io/fs"
	"path/filepath"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"vlab/internal/judge"
	"vlab/internal/record"
	"vlab/plan"
)

// reader judges series, and measures each once, however many have it as their baseline.
type reader struct {
	// elsewhere has series that need not be beside those that they are the baselines of.
	elsewhere record.History
	measured  map[record.Dir]judge.Cell
}

func newReader(elsewhere record.History) reader {
	return reader{elsewhere, map[record.Dir]judge.Cell{}}
}

func (r reader) judge(dir record.Dir) (judge.Cell, error) {
	own, err := r.measure(dir)
	if err != nil {
		return own, err
	}
	var baselines []judge.Cell
	for _, e := range own.Series.Expectations {
		if e.Baseline == nil || e.Baseline.Series == "" {
			continue
		}
		switch base, err := r.measure(r.find(*e.Baseline, dir)); {
		case err == nil:
			baselines = append(baselines, base)
		case !errors.Is(err, fs.ErrNotExist): // the judge says if one is lacking
			return own, err
		}
	}
	judged := judge.Judge(own.Series, own.Runs, baselines...)
	judged.Dir = dir
	return judged, nil
}

func (r reader) find(b record.Baseline, beside record.Dir) record.Dir {
	if i := slices.IndexFunc(r.elsewhere, func(s record.Stored) bool { return s.ID == b.Series }); i >= 0 {
		return r.elsewhere[i].Dir
	}
	return record.DirOf(filepath.Join(string(beside), ".."), b.Address, b.Series)
}

// measure returns a cell that has only its series and its runs.
func (r reader) measure(dir record.Dir) (judge.Cell, error) {
	if cell, ok := r.measured[dir]; ok {
		return cell, nil
	}
	series, err := dir.Series()
	if err != nil {
		return judge.Cell{}, err
	}
	stored, err := dir.Runs()
	if err != nil {
		return judge.Cell{}, err
	}
	measured := make([]judge.Run, len(stored))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, run := range stored {
		group.Go(func() (err error) {
			measured[i], err = judge.Measure(run, dir)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return judge.Cell{}, err
	}
	r.measured[dir] = judge.Cell{Series: series, Runs: measured}
	return r.measured[dir], nil
}

// Report judges series from their records alone. It looks for baselines among all, and then beside each series.
func Report(series, all record.History) ([]judge.Cell, error) {
	dirs := make([]record.Dir, len(series))
	for i, s := range series {
		dirs[i] = s.Dir
	}
	return newReader(all).judgeAll(dirs)
}

// ReportEach is [Report] for many series, of which some may be damaged. Each has a cell or an error.
func ReportEach(series, all record.History) ([]judge.Cell, []error) {
	cells, errs := make([]judge.Cell, len(series)), make([]error, len(series))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, s := range series {
		group.Go(func() error {
			cells[i], errs[i] = newReader(all).judge(s.Dir)
			return nil
		})
	}
	_ = group.Wait() // errs has them
	return cells, errs
}

// ReportOf judges the series of the cells in a state.
func (p Provider) ReportOf(state *plan.Lab) ([]judge.Cell, error) {
	var dirs []record.Dir
	for _, r := range state.All() {
		if r.Addr.Type == TypeName {
			dirs = append(dirs, p.Dir(r))
		}
	}
	return newReader(nil).judgeAll(dirs)
}

func (r reader) judgeAll(dirs []record.Dir) (cells []judge.Cell, err error) {
	cells = make([]judge.Cell, len(dirs))
	for i, dir := range dirs {
		if cells[i], err = r.judge(dir); err != nil {
			return nil, err
		}
	}
	return cells, nil
}
