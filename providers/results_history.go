package providers

import (
	"errors"
	"fmt"
	"slices"

	"vlab/internal/artifact"
	"vlab/internal/judge"
	"vlab/internal/record"
	"vlab/internal/trend"
	"vlab/providers/internal/cell"
)

// History is every series of some cells, and how their metrics moved.
type History struct {
	// Report has each series once.
	Report
	Trends []trend.Cell
	// Forks has copies of those series to which another build added other runs.
	Forks []judge.Cell
	// OfBuilds is set if the series are from several builds' folders, and not from one lab or one apply.
	OfBuilds bool
	// Warnings says what earlier builds lack.
	Warnings []string
}

// History is [Workspace.Report] with the series that later ones replaced, and those of cells that are
// gone. The query's folders may hold many builds. Searches are left out, since no two try the same things.
func (w *Workspace) History(q Query) (History, error) {
	load := artifact.LoadBuilds
	if len(q.From) == 0 {
		load = func(...string) (*artifact.Results, error) { return artifact.ReadLab(w.host.Dir) }
	}
	results, err := load(q.From...)
	if err != nil {
		return History{}, err
	}
	chosen, err := q.among(results.History, results, results.Errors, false)
	if err != nil {
		return History{}, err
	}
	chosen, searches := split(chosen)
	if len(chosen) == 0 && len(searches) > 0 {
		err := fmt.Errorf("a history follows cells, and leaves out searches such as %s. Run vlab report without -history", searches[0].Address)
		return History{}, errors.Join(err, Report{Errors: results.Errors}.Err())
	}
	forks := slices.DeleteFunc(results.Forks, func(fork record.Stored) bool {
		return !slices.ContainsFunc(chosen, func(s record.Stored) bool { return s.Address == fork.Address && s.ID == fork.ID })
	})
	h := History{Report: Report{Errors: results.Errors}, OfBuilds: results.Builds > 1, Warnings: results.Warnings}
	cells, errs := cell.ReportEach(slices.Concat(chosen, forks), results.History)
	for i, err := range errs {
		switch {
		case err != nil && !h.OfBuilds:
			return History{}, err
		case err != nil: // one damaged build must not hide all others
			h.Errors = append(h.Errors, err.Error())
		case i < len(chosen):
			h.Cells = append(h.Cells, cells[i])
		default:
			h.Forks = append(h.Forks, cells[i])
		}
	}
	h.Trends = trend.Of(slices.Concat(h.Cells, h.Forks))
	return h, nil
}

// Newest returns the series of each cell's newest build.
func (h History) Newest() Report {
	newest := Report{Errors: h.Errors}
	for _, t := range h.Trends {
		last := t.Builds[len(t.Builds)-1].Series
		all := slices.Concat(h.Cells, h.Forks)
		newest.Cells = append(newest.Cells, all[slices.IndexFunc(all, func(c judge.Cell) bool { return c.Series == last })])
	}
	return newest
}
