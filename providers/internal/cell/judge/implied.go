package judge

import (
	"slices"

	"vlab/providers/internal/cell/record"
)

// Implied returns what an upper bound on outage also asks of the metrics in which other clients are down: those
// that come during the heal, and those that have no ARP entry. A cell's own upper bound on one of them wins.
func Implied(expected []record.Expectation, predictions map[string]record.Band) (implied []record.Expectation) {
	for _, metric := range []string{healOutage().Name, unclaimed().Name} {
		if slices.ContainsFunc(expected, func(e record.Expectation) bool { return e.Metric == metric && e.BoundsAbove() }) {
			continue
		}
		for _, e := range expected {
			if e.Metric != outage().Name || !e.BoundsAbove() {
				continue
			}
			most := e.AtMost
			if band, ok := predictions[e.Metric]; ok && e.AsPredicted && most == nil {
				most = new(tidy(max(band.High, predictions[metric].High) + Tolerance.Seconds()))
			}
			if most != nil {
				implied = append(implied, record.Expectation{Metric: metric, AtMost: most, OfMedian: e.OfMedian})
			}
			if e.Baseline != nil {
				implied = append(implied, record.Expectation{Metric: metric, Baseline: e.Baseline})
			}
		}
	}
	return implied
}

// expectImplied returns the implied expectations that have something to add to the verdict so far.
func (c Cell) expectImplied(baselines []Cell) (missed []Expectation) {
	for _, e := range Implied(c.Series.Expectations, c.Series.Predictions) {
		if !slices.ContainsFunc(c.Metrics(), func(m Metric) bool { return m.Name == e.Metric }) {
			continue
		}
		judged := c.expect(e, baselines)
		explained := len(judged.BrokenBy) > 0 && !slices.ContainsFunc(judged.BrokenBy, func(i int) bool { return c.Runs[i].Unrecovered == "" })
		switch {
		case judged.Verdict == Holds, explained:
		// The margin and the number of runs were chosen for outage, and need not decide another comparison.
		case judged.Verdict == Inconclusive && (e.Baseline != nil || c.Verdict != Holds):
		default:
			judged.Reason = "the bound on outage applies here too: " + judged.Reason
			missed = append(missed, judged)
		}
	}
	return missed
}
