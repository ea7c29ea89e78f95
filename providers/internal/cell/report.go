package cell

import (
	"runtime"

	"golang.org/x/sync/errgroup"

	"vlab/plan"
	"vlab/providers/internal/cell/judge"
	"vlab/providers/internal/cell/record"
)

func judgeDir(dir record.Dir) (judge.Cell, error) {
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
	judged := judge.Judge(series, measured)
	judged.Dir = dir
	return judged, nil
}

// Records returns the folder that has a folder for each series.
func (p Provider) Records() string { return p.root() }

// Report judges series from their records alone.
func Report(series record.History) ([]judge.Cell, error) {
	dirs := make([]record.Dir, len(series))
	for i, s := range series {
		dirs[i] = s.Dir
	}
	return judgeAll(dirs)
}

// ReportOf judges the series of the cells in a state.
func (p Provider) ReportOf(state *plan.Lab) ([]judge.Cell, error) {
	var dirs []record.Dir
	for _, r := range state.All() {
		if r.Addr.Type == TypeName {
			dirs = append(dirs, p.dir(r))
		}
	}
	return judgeAll(dirs)
}

func judgeAll(dirs []record.Dir) (cells []judge.Cell, err error) {
	cells = make([]judge.Cell, len(dirs))
	for i, dir := range dirs {
		if cells[i], err = judgeDir(dir); err != nil {
			return nil, err
		}
	}
	return cells, nil
}
