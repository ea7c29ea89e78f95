package providers

import (
	"vlab/plan"
	"vlab/providers/internal/cell/judge"
)

// The results of cells.
type (
	// Cell is a judged series of runs.
	Cell = judge.Cell
	// Verdict is the answer to an expectation, or to all of a cell's.
	Verdict = judge.Verdict
	// Metric is a number that each run yields.
	Metric = judge.Metric
)

// The verdicts.
const (
	Measured     = judge.Measured
	Holds        = judge.Holds
	Inconclusive = judge.Inconclusive
	Fails        = judge.Fails
)

// Metrics returns all metrics, in the order of reports.
func Metrics() []Metric { return judge.Metrics() }

// Report judges the latest series of each cell. It needs no state and no cluster.
func (w *Workspace) Report() ([]Cell, error) { return w.cells.Report() }

// ReportOf judges the cells of a state that has been applied to the end.
func (w *Workspace) ReportOf(state *plan.State) ([]Cell, error) { return w.cells.ReportOf(state.Lab) }
