package providers

import (
	"cmp"
	"errors"
	"fmt"

	"vlab/internal/lastapply"
	"vlab/internal/record"
	"vlab/plan"
	"vlab/schema"
)

// Applied is what an apply tells later reports.
type Applied struct {
	// Plan is nil if the apply did not get that far, and Reached until it has been executed.
	Plan    *plan.Plan
	Reached *plan.Lab
	// Configurations has for each declared cell and search a digest that depends on no state.
	Configurations map[schema.Addr]string
	// Err is what ended the apply, if it failed.
	Err error
}

// ErrUnrecorded is the error for an apply whose course cannot be stored.
var ErrUnrecorded = errors.New("cannot record the apply")

func (w *Workspace) lastApply() lastapply.Dir { return lastapply.Dir(w.host.Data()) }

// BeginApply has reports fail until [Workspace.EndApply], or until cancel says that nothing was done.
// A lab that has never been applied needs no such mark, and gets no folder for one.
func (w *Workspace) BeginApply() (cancel func() error, err error) {
	if !w.lastApply().Exists() {
		return func() error { return nil }, nil
	}
	if _, err := w.lastApply().Read(); err != nil && !errors.Is(err, lastapply.ErrDamaged) {
		return nil, err
	}
	return w.lastApply().Begin()
}

// ExecuteApply stores which results a plan outdates, before its first step can change anything.
func (w *Workspace) ExecuteApply(a Applied) error {
	// The lab may be new, or another apply may have ended while this one waited for the lock.
	if _, err := w.lastApply().Begin(); err != nil {
		return err
	}
	return w.storeApply(a, w.lastApply().Save)
}

// EndApply stores how an apply ended.
func (w *Workspace) EndApply(a Applied) error {
	if !w.lastApply().Exists() {
		return nil
	}
	return w.storeApply(a, w.lastApply().End)
}

func (w *Workspace) storeApply(a Applied, store func(lastapply.Apply) error) error {
	last, err := w.lastApply().Read()
	if errors.Is(err, lastapply.ErrDamaged) {
		if a.Plan == nil {
			return nil // only a plan can tell again which results are current
		}
		err = nil
	}
	if err == nil && a.Plan != nil {
		last.HCL = a.Plan.Config().Fingerprint()
		last.Cells, err = w.standings(a, last.Cells)
	}
	if last.Error = ""; a.Err != nil {
		last.Error = w.Redactor.Text(a.Err.Error())
	}
	if err == nil {
		err = store(last)
	}
	if err != nil {
		return fmt.Errorf("%w: %w", ErrUnrecorded, err)
	}
	return nil
}

// standings tells of each declared cell and search whether it has a current result, also if the plan leaves it out.
func (w *Workspace) standings(a Applied, before []lastapply.Cell) ([]lastapply.Cell, error) {
	history, err := record.ReadHistory(w.cells.Records())
	if err != nil {
		return nil, err
	}
	newest, earlier := history.Newest().IDs(), map[schema.Addr]lastapply.Cell{}
	for _, cell := range before {
		earlier[cell.Address] = cell
	}
	cells := []lastapply.Cell{}
	for _, addr := range Judged(a.Plan.Declared()) {
		var reached *plan.Resource
		if a.Reached != nil {
			reached = a.Reached.Get(addr)
		}
		cell := standing(a.Plan.ChangeOf(addr), reached, earlier[addr], a.Configurations[addr], newest[addr])
		cell.Address, cell.Reason = addr, w.Redactor.Text(cell.Reason)
		cells = append(cells, cell)
	}
	return cells, nil
}

func standing(c *plan.Change, reached *plan.Resource, earlier lastapply.Cell, configuration, newest string) lastapply.Cell {
	const unfinished = "it was not run to its end"
	switch {
	case reached != nil && reached.Status == plan.Ready:
		return lastapply.Cell{Series: reached.ID, Configuration: configuration}
	case reached != nil && reached.ID == newest:
		return lastapply.Cell{Reason: unfinished}
	case c.Action == plan.Keep:
		return lastapply.Cell{Series: c.Prior.ID, Configuration: configuration}
	case c.Prior != nil && !c.New() && len(c.Diffs) == 0:
		return lastapply.Cell{Reason: c.Reason}
	case c.Prior != nil:
		return lastapply.Cell{Reason: c.Reason, Outdated: newest}
	case newest == "":
		return lastapply.Cell{Reason: "it has not been run"}
	// The state forgets a cell with its cluster, and the result lasts as long as the configuration does.
	case earlier.Series == newest && earlier.Configuration == configuration && configuration != "":
		return earlier
	case earlier.Series == newest:
		return lastapply.Cell{Reason: "its configuration has changed", Outdated: newest}
	default:
		return lastapply.Cell{Reason: cmp.Or(earlier.Reason, "it has not been run as it is declared now"), Outdated: newest}
	}
}
