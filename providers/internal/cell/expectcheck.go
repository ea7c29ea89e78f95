package cell

import (
	"cmp"

	"github.com/hashicorp/hcl/v2"

	"vlab/internal/experiment"
	"vlab/internal/judge"
	"vlab/internal/phrase"
	"vlab/internal/record"
	"vlab/internal/stats"
	"vlab/plan"
	"vlab/schema"
)

// checkExpectations refuses what cannot be judged, and warns of what is not going to hold.
func (p Provider) checkExpectations(args *schema.Values, e experiment.Experiment, in *plan.Lab) (diags hcl.Diagnostics) {
	for _, block := range expect.All(args) {
		metric, _ := judge.Lookup(block.Label())
		x := expectBlock{block, expectationOf(block), metric, runs.Get(args)}
		found := []*hcl.Diagnostic{x.checkSense(e)}
		if found[0] == nil {
			found = []*hcl.Diagnostic{x.checkBand(e), x.checkRuns(), x.checkBaseline(p, in)}
		}
		for _, d := range found {
			if d != nil {
				diags = append(diags, d)
			}
		}
	}
	return diags
}

type expectBlock struct {
	*schema.Values
	record.Expectation
	metric judge.Metric
	runs   int
}

func (x expectBlock) checkSense(e experiment.Experiment) *hcl.Diagnostic {
	_, predicted := e.Scenario.Prediction().Bands[x.Metric]
	worseBy := boundsIn[x.metric.Unit].worseBy
	switch {
	case !x.metric.In(new(e.Outline())):
		return x.Errorf(nil, "Nothing to measure", "%s exists only for %s.", x.Metric, x.metric.Only.Words)
	case x.Baseline == nil && worseBy.get(x.Values) != nil:
		return x.Errorf(worseBy.field, "Nothing to compare with", "worse_by needs a baseline, such as baseline = cell.example.")
	case x.Baseline == nil && !x.Bounded():
		return x.Errorf(nil, "Nothing is expected", "Set at_least, at_most, as_predicted = true or baseline.")
	case !x.Bounded() && of.Get(x.Values) == ofEvery:
		return x.Errorf(of, "A baseline compares medians", "Leave of out, or give every run a bound with at_least or at_most.")
	case x.AtLeast != nil && x.AtMost != nil && *x.AtLeast > *x.AtMost:
		return x.Errorf(nil, "No value can meet this", "at_least is more than at_most.")
	case x.AtMost != nil && x.metric.OfRequests && e.Clients.Every().Seconds() > max(*x.AtMost, judge.Tolerance.Seconds()):
		return x.Errorf(boundsIn[x.metric.Unit].most.field, "The clients are too slow to tell",
			"They send every %s, so a longer time down could pass between two requests. Lower every in clients.", phrase.Duration(e.Clients.Every()))
	case x.AsPredicted && !predicted:
		return x.Errorf(asPredicted, "No prediction for "+x.Metric,
			"There is no model here: %s. Use at_least or at_most.", cmp.Or(e.Scenario.Prediction().Unmodelled, "the timers do not decide it"))
	}
	return nil
}

// checkBand says nothing of a band that a bound only cuts: its ends are worst cases, which few runs reach.
func (x expectBlock) checkBand(e experiment.Experiment) *hcl.Diagnostic {
	band, predicted := e.Scenario.Prediction().Bands[x.Metric]
	b := boundsIn[x.metric.Unit]
	missed := func(low, high float64) schema.Field {
		switch {
		case x.AtMost != nil && low > *x.AtMost:
			return b.most.field
		case x.AtLeast != nil && high < *x.AtLeast:
			return b.least.field
		}
		return nil
	}
	const advice = "Change the timers or the bound."
	switch exact := x.metric.Unit.Exact; {
	case !predicted:
	case missed(band.Low, band.High) != nil:
		return x.Warnf(missed(band.Low, band.High), "The timers cannot meet this",
			"On %s they predict %s to %s for %s. %s", e.Environment, exact(band.Low), exact(band.High), x.Metric, advice)
	case x.OfMedian && band.Median != nil && missed(*band.Median, *band.Median) != nil:
		return x.Warnf(missed(*band.Median, *band.Median), "The timers are unlikely to meet this",
			"On %s they predict a median of %s for %s. %s", e.Environment, exact(*band.Median), x.Metric, advice)
	}
	return nil
}

func (x expectBlock) checkRuns() *hcl.Diagnostic {
	if !x.OfMedian || !x.Bounded() || x.runs >= stats.FewestForMedian {
		return nil
	}
	return x.Warnf(of, "Too few runs for a median", "With %s it has no 95%% interval, so this will be inconclusive. Set runs to %d or more.",
		phrase.Count(x.runs, "run"), stats.FewestForMedian)
}

func (x expectBlock) checkBaseline(p Provider, in *plan.Lab) *hcl.Diagnostic {
	if x.Baseline == nil {
		return nil
	}
	base := in.Get(x.Baseline.Address)
	switch {
	case !x.metric.In(new(p.experimentOn(0, base.Args, in).Outline())):
		return x.Errorf(baseline, "Nothing to compare with", "%s has no %s, which exists only for %s.", base.Addr, x.Metric, x.metric.Only.Words)
	case !stats.CanShift(x.runs, runs.Get(base.Args)):
		return x.Warnf(baseline, "Too few runs for a baseline",
			"With %s against the %d of %s, the difference has no 95%% interval, so this will be inconclusive. Set runs to %d or more in both.",
			phrase.Count(x.runs, "run"), runs.Get(base.Args), base.Addr, stats.FewestForShift)
	}
	return nil
}
