package providers

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"vlab/internal/artifact"
	"vlab/internal/judge"
	"vlab/internal/phrase"
	"vlab/internal/record"
	"vlab/plan"
	"vlab/providers/internal/cell"
	"vlab/schema"
)

// ReportOf judges the cells of a state that has been applied to the end.
func (w *Workspace) ReportOf(state *plan.State) ([]judge.Cell, error) {
	return w.cells.ReportOf(state.Lab)
}

// Retire brings the set of cells in the report in line with the lab that a plan was made from.
func (w *Workspace) Retire(p *plan.Plan) error { return w.cells.Retire(p.Declares) }

// Report is judged cells. With errors it is only a part of the truth, and never a pass.
type Report struct {
	Cells  []judge.Cell
	Errors []string
}

// Query chooses series. It needs no state and no cluster.
type Query struct {
	// From has folders to merge: artifacts, folders of those, labs or series. Empty means this lab.
	From []string
	// Name is a cell's address, or a series' ID or the start of one. Empty means every cell.
	Name string
}

// Report judges the series that a query chooses. It finds at least one cell or one error, unless
// artifacts say that there was no cell to run.
func (w *Workspace) Report(q Query) (Report, error) {
	results, err := w.results(q.From)
	if err != nil {
		return Report{}, err
	}
	stale, named := w.staleness(q, results)
	problems := slices.Concat(results.Errors, stale)
	chosen, err := q.among(results.Current, results, problems, named)
	if err != nil {
		return Report{}, err
	}
	cells, err := cell.Report(chosen, results.History)
	return Report{cells, problems}, err
}

// among returns the series that the query chooses among some of the results. If named, one of the problems is about its cell.
func (q Query) among(some record.History, results *artifact.Results, problems []string, named bool) (record.History, error) {
	switch {
	// Artifacts without an error and without a series are those of an apply that had no cell to run.
	case len(q.From) > 0 && len(results.History) == 0 && q.Name == "" && len(results.Gaps) == 0:
		return nil, nil
	case len(problems) == 0 && (len(results.History) == 0 || len(some) == 0 && q.Name == ""):
		// In a pipeline, a report of nothing must not look like a pass.
		return nil, errors.New("there are no results here yet: run vlab apply")
	case q.Name == "":
		return some, nil
	}
	chosen, err := choose(q.Name, some, results.History)
	if err != nil && !named {
		return nil, errors.Join(err, Report{Errors: problems}.Err())
	}
	return chosen, nil
}

// staleness says what keeps the chosen cells' results from being those of the lab as it is declared, and
// whether the query names a cell that lacks one. A series named by its ID claims no such thing.
func (w *Workspace) staleness(q Query, results *artifact.Results) (problems []string, named bool) {
	addr, notAddress := schema.ParseAddr(q.Name)
	if q.Name != "" && notAddress != nil {
		return nil, false
	}
	for _, l := range results.Labs {
		config, _ := schema.Load(l.Dir, w.Engine.Types()) // HCL with errors differs too
		if now := config.Fingerprint(); now != "" && now != l.HCL {
			where := ""
			if l.Dir != w.host.Dir {
				where = " in " + l.Dir
			}
			problems = append(problems, "the HCL"+where+" has changed since the last apply")
		}
	}
	for _, gap := range results.Gaps {
		if q.Name == "" || addr.Covers(gap.Address) {
			problems, named = append(problems, gap.String()), true
		}
	}
	return problems, named
}

// Err returns the report's errors as one, or nil.
func (r Report) Err() error {
	if len(r.Errors) == 0 {
		return nil
	}
	return errors.New("the results are incomplete:\n  " + strings.Join(r.Errors, "\n  "))
}

// Verdict returns the worst of the cells'.
func (r Report) Verdict() judge.Verdict {
	worst := judge.Measured
	for _, c := range r.Cells {
		worst = worst.Worse(c.Verdict)
	}
	return worst
}

func (w *Workspace) results(from []string) (*artifact.Results, error) {
	if len(from) > 0 {
		return artifact.Load(from...)
	}
	return artifact.ReadLab(w.host.Dir)
}

// choose looks for an address among some series, and for an ID among all.
func choose(name string, some, all record.History) (record.History, error) {
	keep := func(h record.History, wanted func(record.Stored) bool) record.History {
		return slices.DeleteFunc(slices.Clone(h), func(s record.Stored) bool { return !wanted(s) })
	}
	if strings.Contains(name, ".") {
		addr, err := schema.ParseAddr(name)
		if err != nil {
			return nil, err
		}
		if found := keep(some, func(s record.Stored) bool { return addr.Covers(s.Address) }); len(found) > 0 {
			return found, nil
		}
	}
	found := keep(all, func(s record.Stored) bool { return strings.HasPrefix(s.ID, name) })
	var names []string
	switch len(found) {
	case 1:
		return found, nil
	case 0:
		meant := name
		if !strings.Contains(name, ".") {
			meant = cell.TypeName + "." + name
		}
		for _, s := range some {
			names = append(names, s.Address.String())
		}
		return nil, fmt.Errorf("no cell or series %s has results.%s See them all with vlab report -history", name, phrase.Suggest(meant, slices.Compact(names)))
	default:
		for _, s := range found {
			names = append(names, s.ID)
		}
		return nil, fmt.Errorf("%s could be the series %s", name, phrase.Or(names))
	}
}
