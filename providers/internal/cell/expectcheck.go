package cell

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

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
func checkExpectations(args *schema.Values, e experiment.Experiment, in *plan.Lab) (diags hcl.Diagnostics) {
	outline := e.Outline()
	for _, block := range expect.All(args) {
		metric, _ := judge.Lookup(block.Label())
		x := expectBlock{block, expectationOf(block), metric.Of(whose.Get(block)), runs.Get(args), &outline}
		found := []*hcl.Diagnostic{cmp.Or(x.checkClients(), x.checkSense(e))}
		if found[0] == nil {
			found = []*hcl.Diagnostic{x.checkBand(e), x.checkRuns(), x.checkBaseline(in)}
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
	metric  judge.Metric
	runs    int
	outline *record.Run
}

func (x expectBlock) checkClients() *hcl.Diagnostic {
	switch group, names := x.metric.Group, x.outline.GroupNames(); {
	case !whose.IsSet(x.Values):
	case !x.metric.OfClients:
		return x.Errorf(whose, "Not a metric of clients", "%s is the same for all clients. Remove clients.", x.Label())
	case names == nil:
		return x.Errorf(whose, "No such clients", "The cell's clients have no name. Set name in its clients block, or remove clients here.")
	case !slices.Contains(names, group):
		return x.Errorf(whose, "No such clients", "No clients block of this cell is called %q.%s", group, phrase.Suggest(group, names))
	case !x.metric.In(x.outline):
		return x.Errorf(whose, "Nothing to measure", "The clients %q have no %s, which exists only for %s.", group, x.Label(), x.metric.Only.Words)
	}
	return nil
}

// slowest returns the group that sends most seldom, of those that the metric is about.
func (x expectBlock) slowest(e experiment.Experiment) (slowest experiment.Group) {
	plain := x.metric.Plain()
	for _, g := range e.Clients {
		counts := g.Name == x.metric.Group || x.metric.Group == "" && (plain.Of(g.Name).In(x.outline) || plain.OfFirstTries)
		if counts && g.Every > slowest.Every {
			slowest = g
		}
	}
	return slowest
}

func (x expectBlock) checkSense(e experiment.Experiment) *hcl.Diagnostic {
	_, predicted := e.Scenario.Prediction().Bands[x.Metric]
	worseBy, slowest := boundsIn[x.metric.Unit].worseBy, x.slowest(e)
	switch {
	case !x.metric.In(x.outline):
		return x.Errorf(nil, "Nothing to measure", "%s exists only for %s.", x.Metric, x.metric.Only.Words)
	case x.Baseline == nil && worseBy.get(x.Values) != nil:
		return x.Errorf(worseBy.field, "Nothing to compare with", "worse_by needs a baseline, such as baseline = cell.example.")
	case x.Baseline == nil && !x.Bounded():
		return x.Errorf(nil, "Nothing is expected", "Set at_least, at_most, as_predicted = true or baseline.")
	case !x.Bounded() && of.Get(x.Values) == ofEvery:
		return x.Errorf(of, "A baseline compares medians", "Leave of out, or give every run a bound with at_least or at_most.")
	case x.AtLeast != nil && x.AtMost != nil && *x.AtLeast > *x.AtMost:
		return x.Errorf(nil, "No value can meet this", "at_least is more than at_most.")
	case x.AtMost != nil && x.metric.OfRequests && slowest.Every.Seconds() > max(*x.AtMost, judge.Tolerance.Seconds()):
		who := "They"
		if slowest.Name != "" {
			who = fmt.Sprintf("The clients %q", slowest.Name)
		}
		return x.Errorf(boundsIn[x.metric.Unit].most.field, "The clients are too slow to tell",
			"%s send every %s, so a longer time down could pass between two requests. Lower every in clients.", who, phrase.Duration(slowest.Every))
	case x.AsPredicted && !predicted:
		return x.Errorf(asPredicted, "No prediction for "+x.Metric,
			"There is no model here: %s. Use at_least or at_most.", e.WhyUnpredicted(x.metric))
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
	case missed(band.Low, band.High) != nil && x.metric.Unit == judge.Count:
		return x.Warnf(missed(band.Low, band.High), "This is not going to hold", "On %s vlab predicts %s for %s.",
			e.Environment, strings.Join(slices.Compact([]string{exact(band.Low), exact(band.High)}), " to "), x.Metric)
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

func (x expectBlock) checkBaseline(in *plan.Lab) *hcl.Diagnostic {
	if x.Baseline == nil {
		return nil
	}
	base := in.Get(x.Baseline.Address)
	outline := checked(base).Outline()
	switch group := x.metric.Group; {
	case group != "" && !slices.Contains(outline.GroupNames(), group):
		return x.Errorf(baseline, "Nothing to compare with", "%s has no clients block that is called %q. Give the two blocks one name.", base.Addr, group)
	case !x.metric.In(&outline):
		return x.Errorf(baseline, "Nothing to compare with", "%s has no %s, which exists only for %s.", base.Addr, x.Metric, x.metric.Only.Words)
	case !stats.CanShift(x.runs, runs.Get(base.Args)):
		return x.Warnf(baseline, "Too few runs for a baseline",
			"With %s against the %d of %s, the difference has no 95%% interval, so this will be inconclusive. Set runs to %d or more in both.",
			phrase.Count(x.runs, "run"), runs.Get(base.Args), base.Addr, stats.FewestForShift)
	}
	return nil
}
