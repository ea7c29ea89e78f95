package tune

import (
	"runtime"
	"slices"
	"sync"

	"github.com/hashicorp/hcl/v2"

	"vlab/internal/experiment"
	"vlab/internal/judge"
	"vlab/internal/predict"
	"vlab/internal/record"
	"vlab/internal/search/tune"
	"vlab/plan"
	"vlab/providers/internal/cell"
	"vlab/schema"
)

// forecastAll puts each combination of a question to the lab's checks and to the models. It counts the invalid ones in q.
func (p Provider) forecastAll(q *record.Tune, lab *plan.Lab) (valid []record.Option) {
	type outcome struct {
		option  record.Option
		refusal *hcl.Diagnostic
	}
	outcomes, f := make([]outcome, tune.Combinations(q.Vary)), forecaster{p.cells, q, lab, nil}
	for _, c := range q.Cells {
		f.expected = append(f.expected, cell.Expectations(lab.Get(c.Address).Args))
	}
	var group sync.WaitGroup
	workers := runtime.GOMAXPROCS(0)
	for first := range workers {
		group.Go(func() {
			for n := first; n < len(outcomes); n += workers {
				outcomes[n].option, outcomes[n].refusal = f.forecast(tune.Picks(q.Vary, n))
			}
		})
	}
	group.Wait()

	for _, o := range outcomes {
		if o.refusal == nil {
			valid = append(valid, o.option)
		} else {
			q.Invalid = tune.Drop(q.Invalid, o.refusal.Summary, o.refusal.Detail)
		}
	}
	for i := range q.Invalid {
		q.Invalid[i].Example = p.host.Redactor.Text(q.Invalid[i].Example)
	}
	return valid
}

// forecaster is safe for concurrent use.
type forecaster struct {
	cells cell.Provider
	q     *record.Tune
	lab   *plan.Lab
	// expected has each cell's expect blocks as they are written.
	expected [][]record.Expectation
}

// forecast returns what the models say of a combination, or the error that makes it invalid.
func (f forecaster) forecast(picks []int) (record.Option, *hcl.Diagnostic) {
	o := record.Option{Picks: picks, Cells: make([]record.Outlook, len(f.q.Cells))}
	lab, diags := f.lab.Varied(plan.Variation{Of: f.q.On, Settings: tune.Settings(f.q.Vary, picks)})
	if diags.HasErrors() {
		return o, schema.FirstError(diags)
	}
	for i, tuned := range f.q.Cells {
		c, expected := lab.Get(tuned.Address), f.expected[i]
		e, diags := f.cells.Redesign(c, lab)
		if diags.HasErrors() {
			return o, schema.FirstError(diags)
		}
		if c != f.lab.Get(c.Addr) { // a variable may reach into the cell
			if expected = cell.Expectations(c.Args); e.Environment != f.q.On || e.Scenario.Destructive() {
				return o, c.Args.Errorf(nil, "Cannot be tried on one cluster", "%s would be on something else, or use its cluster up.", c.Addr)
			}
			if !sameImages(e, f.cells.Experiment(f.lab.Get(c.Addr), f.lab)) {
				return o, c.Args.Errorf(nil, "A cell's image cannot vary", "%s would need an image that the nodes do not have.", c.Addr)
			}
		}
		model := e.Scenario.Prediction()
		if band, ok := model.Bands[f.q.Metric]; ok && i == 0 {
			o.Predicted = &band
		}
		if i == 0 && e.VIP.Unmodelled == "" && e.VIP.Untimed == "" {
			o.RidesOut = predict.RidesOut(e.VIP)
		}
		o.Cells[i].Run = e.Estimate(1) - e.Estimate(0)
		if len(expected) == 0 {
			continue
		}
		broken, doubt := tune.Foresee(expected, tune.Prediction{Bands: model.Bands, Harms: model.Harms, Groups: e.Outline().Groups})
		if o.Cells[i].Doubt = doubt; broken != nil {
			o.Breaks = c.Addr.String() + " expects " + broken.Metric + " " + judge.Describe(*broken, nil)
			break
		}
	}
	return o, nil
}

// sameImages reports whether the loads for one experiment do for another.
func sameImages(a, b experiment.Experiment) bool {
	sources := func(e experiment.Experiment) (all []string) {
		for _, step := range e.Scenario {
			all = append(all, step.Image.Source)
		}
		return append(slices.DeleteFunc(all, func(source string) bool { return source == "" }), e.Workload.Redis)
	}
	return slices.Equal(sources(a), sources(b))
}
