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
	"vlab/internal/search/hunt"
	"vlab/internal/search/tune"
	"vlab/plan"
	"vlab/providers/internal/cell"
	"vlab/schema"
)

// ReportOf judges the cells and searches of a lab that has been applied to the end. Of a hunt, that is this shard's share.
func (w *Workspace) ReportOf(in *plan.Lab) (r Report, err error) {
	if r.Cells, err = w.cells.ReportOf(in); err != nil {
		return r, err
	}
	var searches record.History
	for _, resource := range in.All() {
		if IsSearch(resource.Addr) {
			s := record.Stored{Dir: w.cells.Dir(resource)}
			if s.Series, err = s.Dir.Series(); err != nil {
				return r, err
			}
			searches = append(searches, s)
		}
	}
	err = r.addSearches(searches)
	return r, err
}

// Retire brings the cells and searches in the report in line with the lab that a plan was made from.
func (w *Workspace) Retire(p *plan.Plan) error { return w.cells.Retire(p.Declares) }

// Report is judged cells and searches. With errors it is only a part of the truth, and never a pass.
type Report struct {
	Cells  []judge.Cell
	Tunes  []tune.Result
	Hunts  []hunt.Result
	Errors []string
}

// Query chooses series. It needs no state and no cluster.
type Query struct {
	// From has folders to merge: artifacts, folders of those, labs or series. Empty means this lab.
	From []string
	// Name is the address of a cell or a search, a series' ID or the start of one, or a trial's ID. Empty means all.
	Name string
}

// Report judges the series that a query chooses. It finds at least one result or one error, unless
// artifacts say that there was nothing to run.
func (w *Workspace) Report(q Query) (Report, error) {
	r, searches, err := w.cellReport(q)
	if err != nil {
		return Report{}, err
	}
	if !q.byID() {
		r.Errors = append(r.Errors, absentShards(searches)...)
	}
	err = r.addSearches(searches)
	return r, err
}

// cellReport is [Workspace.Report], but leaves the searches unjudged.
func (w *Workspace) cellReport(q Query) (r Report, searches record.History, err error) {
	results, err := w.results(q.From)
	if err != nil {
		return r, nil, err
	}
	stale, named := w.staleness(q, results)
	r.Errors = slices.Concat(results.Errors, stale)
	chosen, err := q.among(results.Current, results, r.Errors, named)
	if err != nil {
		return r, nil, err
	}
	cells, searches := split(chosen)
	r.Cells, err = cell.Report(cells, results.History)
	return r, searches, err
}

// byID reports whether the query names one series, which claims neither to be current nor to be whole.
func (q Query) byID() bool {
	_, notAddress := schema.ParseAddr(q.Name)
	return q.Name != "" && notAddress != nil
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

// staleness says what keeps the chosen results from being those of the lab as it is declared, and
// whether the query names a cell or search that lacks one.
func (w *Workspace) staleness(q Query, results *artifact.Results) (problems []string, named bool) {
	if q.byID() {
		return nil, false
	}
	addr, _ := schema.ParseAddr(q.Name) // only the empty name is none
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

// Verdicts returns those of the cells, the tunes and the hunts.
func (r Report) Verdicts() (all []judge.Verdict) {
	for _, c := range r.Cells {
		all = append(all, c.Verdict)
	}
	for _, t := range r.Tunes {
		all = append(all, t.Verdict)
	}
	for _, h := range r.Hunts {
		all = append(all, h.Verdict)
	}
	return all
}

// Verdict returns the worst of all.
func (r Report) Verdict() judge.Verdict {
	worst := judge.Measured
	for _, v := range r.Verdicts() {
		worst = worst.Worse(v)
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
	if trial, err := trialNamed(name, all); len(trial) > 0 || err != nil {
		return trial, err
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
			if names = append(names, s.Address.String()); s.IsSearch() && s.Address.Name == name {
				meant = s.Address.Type + "." + name
			}
		}
		return nil, fmt.Errorf("no cell or series %s has results.%s See them all with vlab report -history", name, phrase.Suggest(meant, slices.Compact(names)))
	default:
		for _, s := range found {
			names = append(names, s.ID)
		}
		return nil, fmt.Errorf("%s could be the series %s", name, phrase.Or(names))
	}
}
