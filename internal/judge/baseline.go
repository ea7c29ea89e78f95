package judge

import (
	"fmt"
	"math"
	"slices"

	"vlab/internal/phrase"
	"vlab/internal/record"
	"vlab/internal/stats"
)

func (c Cell) expectBaseline(m Metric, b record.Baseline, baselines []Cell) Expectation {
	i := slices.IndexFunc(baselines, func(base Cell) bool { return base.Series.ID == b.Series })
	switch {
	case b.Series == "":
		return inconclusive("the apply ended before the comparison with %s: apply again", b.Address)
	case i < 0:
		return inconclusive("its baseline, series %s of %s, is not among these results", b.Series, b.Address)
	}
	base := baselines[i]
	before, lacking := base.Sample(m.Name)
	after := c.Ranked(m.Name)
	interval, enough := stats.Shift(before, after)
	switch {
	// Anything would pass for no worse than a baseline that never recovered.
	case lacking > 0:
		return inconclusive("%s has no value in %d of %s", b.Address, lacking, phrase.Count(base.Judged(), "run"))
	case !enough:
		return inconclusive("%s against the %d of %s have no 95%% interval", phrase.Count(len(after), "run"), len(before), b.Address).
			tryInBoth(stats.FewestForShift)
	case len(c.Disagreements) > 0:
		return inconclusive("its environments disagree, so their runs have no common median")
	case len(base.disagreements(withMetric(base.Main(), m))) > 0:
		return inconclusive("the environments of %s disagree, so their runs have no common median", b.Address)
	}

	interval = stats.Interval{Low: tidy(interval.Low), High: tidy(interval.High)}
	change, margin, wanted := tidy(stats.Median(after)-stats.Median(before)), tidy(b.WorseBy), describeBaseline(m, b)
	found := fmt.Sprintf("%s (95%%: %s to %s)", m.Unit.Signed(change), m.Unit.Signed(interval.Low), m.Unit.Signed(interval.High))
	switch {
	case interval.High <= margin:
		return Expectation{Verdict: Holds, Reason: fmt.Sprintf("it is %s: the difference is %s", wanted, found)}
	case math.IsInf(interval.Low, 1):
		_, missing := c.Sample(m.Name)
		return Expectation{Verdict: Fails, Reason: fmt.Sprintf("expected %s, but %d of %d runs have no value", wanted, missing, len(after))}
	case interval.Low > margin:
		return Expectation{Verdict: Fails, Reason: fmt.Sprintf("expected %s, but the difference is %s", wanted, found)}
	}
	// Two samples tell as much as two of the size of their harmonic mean.
	size := 2 * float64(len(before)*len(after)) / float64(len(before)+len(after))
	judged := inconclusive("it may or may not be %s, for the difference is %s", wanted, found).tryInBoth(runsToClear(size, change, interval, margin))
	if margin == 0 {
		judged.Reason += ". If the two may be equal, set worse_by: no number of runs can show that they are"
	}
	return judged
}

func (e Expectation) tryInBoth(runs int) Expectation {
	e = e.try(runs)
	e.Reason += " in both"
	return e
}

func withMetric(metrics []Metric, m Metric) []Metric {
	return append(slices.DeleteFunc(metrics, func(other Metric) bool { return other.Name == m.Name }), m)
}

func describeBaseline(m Metric, b record.Baseline) string {
	if b.WorseBy == 0 {
		return "no worse than " + b.Address.String()
	}
	return fmt.Sprintf("at most %s worse than %s", m.Unit.Exact(b.WorseBy), b.Address)
}
