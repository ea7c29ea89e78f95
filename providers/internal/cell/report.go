package cell

import (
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
	for i, run := range stored {
		if measured[i], err = judge.Measure(run, dir); err != nil {
			return judge.Cell{}, err
		}
	}
	return judge.Judge(series, measured), nil
}

// Records returns the folder that has a folder for each series.
func (p Provider) Records() string { return p.root() }

// Report judges the latest series of each cell from the records alone.
func (p Provider) Report() ([]judge.Cell, error) {
	dirs, err := record.Latest(p.root())
	if err != nil {
		return nil, err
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
