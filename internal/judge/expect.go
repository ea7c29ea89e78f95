package judge

import (
	"fmt"
	"math"
	"slices"

	"vlab/internal/phrase"
	"vlab/internal/record"
	"vlab/internal/stats"
)

// Expectation is a judged expect block.
type Expectation struct {
	Block record.Expectation
	// Wanted is the block in words: "at most 15s".
	Metric, Wanted string
	Verdict        Verdict
	Reason         string
	// BrokenBy has the index of each run that misses what is expected of every run.
	BrokenBy []int
	// TryRuns is the number of runs that may decide it, if the lack of them leaves it inconclusive.
	TryRuns int
}

// And joins two expectations of one metric. The worse has its say.
func (e Expectation) And(other Expectation) Expectation {
	if e.Verdict == "" {
		return other
	}
	e.Wanted, e.BrokenBy = e.Wanted+", and "+other.Wanted, slices.Concat(e.BrokenBy, other.BrokenBy)
	switch {
	case e.Verdict == other.Verdict && e.Reason != other.Reason:
		e.Reason, e.TryRuns = e.Reason+"; "+other.Reason, max(e.TryRuns, other.TryRuns)
	case e.Verdict.Worse(other.Verdict) != e.Verdict:
		e.Verdict, e.Reason, e.TryRuns = other.Verdict, other.Reason, other.TryRuns
	}
	return e
}

func inconclusive(format string, args ...any) Expectation {
	return Expectation{Verdict: Inconclusive, Reason: fmt.Sprintf(format, args...)}
}

func (c Cell) expect(e record.Expectation, baselines []Cell) (judged Expectation) {
	metric, known := Lookup(e.Metric)
	_, predicted := c.Series.Predictions[e.Metric]
	switch {
	case !known || e.AsPredicted && !predicted || !e.Bounded() && e.Baseline == nil:
		judged = inconclusive("this version of vlab cannot judge it")
	case e.Bounded() && e.OfMedian:
		judged = c.expectMedian(metric, e)
	case e.Bounded():
		judged = c.expectEvery(metric, e)
	}
	if known && e.Baseline != nil {
		judged = judged.And(c.expectBaseline(metric, *e.Baseline, baselines))
	}
	judged.Block, judged.Metric, judged.Wanted = e, e.Metric, Describe(e, c.Series.Predictions)
	return judged
}

// allowed returns the values that meet an expectation's bounds. +Inf, for no value, never does.
func (c Cell) allowed(e record.Expectation) stats.Interval {
	allowed := stats.Interval{Low: math.Inf(-1), High: math.MaxFloat64}
	if band := c.Series.Predictions[e.Metric]; e.AsPredicted {
		allowed = stats.Interval{Low: tidy(band.Low - Tolerance.Seconds()), High: tidy(band.High + Tolerance.Seconds())}
	}
	if e.AtLeast != nil {
		allowed.Low = max(allowed.Low, tidy(*e.AtLeast))
	}
	if e.AtMost != nil {
		allowed.High = min(allowed.High, tidy(*e.AtMost))
	}
	return allowed
}

func (c Cell) expectEvery(m Metric, e record.Expectation) (judged Expectation) {
	allowed, wanted := c.allowed(e), describeBounds(e, c.Series.Predictions)
	for i, run := range c.Runs {
		if v := run.value(m.Name); run.Judged() && (v.Missing != "" || !allowed.Contains(v.Number)) {
			judged.BrokenBy = append(judged.BrokenBy, i)
		}
	}
	if len(judged.BrokenBy) == 0 {
		return Expectation{Verdict: Holds, Reason: "every run is " + wanted}
	}
	first := judged.BrokenBy[0]
	v := c.Runs[first].value(m.Name)
	judged.Verdict, judged.Reason = Fails, fmt.Sprintf("expected %s, but run %d has %s", wanted, first+1, m.Unit.Exact(v.Number))
	if v.Missing != "" {
		judged.Reason = fmt.Sprintf("expected %s, but in run %d: %s", wanted, first+1, v.Missing)
	}
	if n := len(judged.BrokenBy); n > 1 {
		judged.Reason += fmt.Sprintf(" (%d of %d runs miss it)", n, c.Judged())
	}
	return judged
}

func (c Cell) expectMedian(m Metric, e record.Expectation) Expectation {
	interval, enough := c.Interval(m.Name)
	if !enough {
		return inconclusive("a median of %s has no 95%% interval", phrase.Count(c.Judged(), "run")).try(stats.FewestForMedian)
	}
	if len(c.Disagreements) > 0 {
		return inconclusive("its environments disagree, so their runs have no common median")
	}
	allowed, wanted, median := c.allowed(e), describeBounds(e, c.Series.Predictions), stats.Median(c.Ranked(m.Name))
	found := fmt.Sprintf("%s (95%%: %s to %s)", m.Unit.Exact(median), m.Unit.Exact(interval.Low), m.Unit.Exact(interval.High))
	switch {
	case allowed.Contains(interval.Low) && allowed.Contains(interval.High):
		return Expectation{Verdict: Holds, Reason: fmt.Sprintf("the median of %s is %s", found, wanted)}
	case math.IsInf(interval.Low, 1):
		_, missing := c.Sample(m.Name)
		return Expectation{Verdict: Fails, Reason: fmt.Sprintf("expected a median %s, but %d of %d runs have no value", wanted, missing, c.Judged())}
	case interval.High < allowed.Low || interval.Low > allowed.High:
		return Expectation{Verdict: Fails, Reason: fmt.Sprintf("expected a median %s, but it is %s", wanted, found)}
	}
	n := float64(c.Judged())
	return inconclusive("the median of %s may or may not be %s", found, wanted).
		try(max(runsToClear(n, median, interval, allowed.Low), runsToClear(n, median, interval, allowed.High)))
}

func (e Expectation) try(runs int) Expectation {
	e.Reason, e.TryRuns = fmt.Sprintf("%s: try %d runs", e.Reason, runs), runs
	return e
}

// runsToClear guesses how many runs would take an interval off a bound, if the estimate stayed where
// it is. An interval narrows with the root of the runs, but in steps, so a few more would be wasted.
// And the guess is worth little for an estimate that lies next to the bound, so it has a limit.
func runsToClear(runs, estimate float64, interval stats.Interval, bound float64) int {
	const least, most, unknown = 1.5, 10, 2
	end := interval.High
	if bound < estimate {
		end = interval.Low
	}
	widths := (end - estimate) / (bound - estimate)
	factor := widths * widths
	if math.IsInf(end, 1) || math.IsNaN(factor) {
		factor = unknown
	}
	return int(math.Ceil(runs * min(max(factor, least), most)))
}

// Describe words an expectation: "at most 15s". Given the predictions, it spells the band out.
func Describe(e record.Expectation, predictions map[string]record.Band) string {
	var parts []string
	switch {
	case e.Bounded() && e.OfMedian:
		parts = append(parts, "a median "+describeBounds(e, predictions))
	case e.Bounded():
		parts = append(parts, describeBounds(e, predictions))
	}
	if e.Baseline != nil {
		metric, _ := Lookup(e.Metric)
		parts = append(parts, describeBaseline(metric, *e.Baseline))
	}
	return phrase.And(parts)
}

func describeBounds(e record.Expectation, predictions map[string]record.Band) string {
	metric, _ := Lookup(e.Metric)
	var parts []string
	if band, ok := predictions[e.Metric]; e.AsPredicted && ok {
		parts = append(parts, fmt.Sprintf("within the predicted %s to %s", metric.Unit.Exact(band.Low), metric.Unit.Exact(band.High)))
	} else if e.AsPredicted {
		parts = append(parts, "as predicted")
	}
	if e.AtLeast != nil {
		parts = append(parts, "at least "+metric.Unit.Exact(*e.AtLeast))
	}
	if e.AtMost != nil {
		parts = append(parts, "at most "+metric.Unit.Exact(*e.AtMost))
	}
	return phrase.And(parts)
}
