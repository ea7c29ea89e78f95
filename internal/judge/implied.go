package judge

import (
	"math"
	"slices"

	"vlab/internal/record"
)

// covers has the metrics that an upper bound on another one bounds too.
var covers = map[string][]string{
	outage().Name:   {healOutage().Name, newcomerOutage().Name, unclaimed().Name},
	blackout().Name: {unclaimed().Name},
}

// Implied returns what an upper bound on the time that clients are down also asks of the metrics in which other
// clients are: those that come during the heal, and those that have no connection or no ARP entry. A cell's own upper
// bound on one of them wins.
func Implied(expected []record.Expectation, predictions map[string]record.Band) (implied []Implication) {
	for _, e := range expected {
		for _, metric := range covers[e.Metric] {
			if slices.ContainsFunc(expected, func(own record.Expectation) bool { return own.Metric == metric && own.BoundsAbove() }) {
				continue
			}
			most := math.Inf(1)
			if band, ok := predictions[e.Metric]; ok && e.AsPredicted {
				most = tidy(max(band.High, predictions[metric].High) + Tolerance.Seconds())
			}
			if e.AtMost != nil {
				most = min(most, *e.AtMost)
			}
			if !math.IsInf(most, 1) {
				implied = append(implied, Implication{record.Expectation{Metric: metric, AtMost: &most, OfMedian: e.OfMedian}, e.Metric})
			}
			if e.Baseline != nil {
				implied = append(implied, Implication{record.Expectation{Metric: metric, Baseline: e.Baseline}, e.Metric})
			}
		}
	}
	return implied
}

// Implication is an expectation that follows from the one of another metric.
type Implication struct {
	record.Expectation
	From string
}

// expectImplied returns the implied expectations that have something to add to the verdict so far.
func (c Cell) expectImplied(baselines []Cell) (missed []Expectation) {
	for _, e := range Implied(c.Series.Expectations, c.Series.Predictions) {
		if !slices.ContainsFunc(c.Metrics(), func(m Metric) bool { return m.Name == e.Metric }) {
			continue
		}
		judged := c.expect(e.Expectation, baselines)
		explained := len(judged.BrokenBy) > 0 && !slices.ContainsFunc(judged.BrokenBy, func(i int) bool { return c.Runs[i].Unrecovered == "" })
		switch {
		case judged.Verdict == Holds, explained:
		case judged.Verdict == Inconclusive && (c.Verdict != Holds || e.Baseline != nil && c.withinMargin(e, baselines)):
		default:
			judged.Reason = "the bound on " + e.From + " applies here too: " + judged.Reason
			missed = append(missed, judged)
		}
	}
	return missed
}

// withinMargin reports whether the median is no worse than the baseline allows, in this metric or in the one that
// was bounded. The number of runs was chosen for that one, and need not decide another comparison.
func (c Cell) withinMargin(e Implication, baselines []Cell) bool {
	own, ok := c.Median(e.Metric)
	return ok && slices.ContainsFunc(baselines, func(base Cell) bool {
		same, _ := base.Median(e.Metric)
		bounded, _ := base.Median(e.From)
		return base.Series.ID == e.Baseline.Series && own <= max(same, bounded)+e.Baseline.WorseBy
	})
}
