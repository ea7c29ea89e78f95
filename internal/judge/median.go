package judge

import (
	"math"
	"slices"

	"vlab/internal/stats"
)

// Sample returns a metric's values in the judged runs, from low to high, and the number of those
// runs that lack it.
func (c Cell) Sample(metric string) (values []float64, missing int) {
	for _, run := range c.Runs {
		switch v := run.value(metric); {
		case !run.Judged():
		case v.Missing != "":
			missing++
		default:
			values = append(values, v.Number)
		}
	}
	slices.Sort(values)
	return values, missing
}

// Median returns the median of a metric over the judged runs. A run that lacks it waited in vain,
// so it ranks above all others, and there is no median if half of the runs are such.
func (c Cell) Median(metric string) (median float64, ok bool) {
	values := c.Ranked(metric)
	if len(values) == 0 || math.IsInf(stats.Median(values), 1) {
		return 0, false
	}
	return tidy(stats.Median(values)), true
}

// Interval returns the 95% interval of a metric's median, unless there are too few runs for one. An
// end is +Inf where it falls on a run that lacks the metric.
func (c Cell) Interval(metric string) (interval stats.Interval, ok bool) {
	return stats.MedianInterval(c.Ranked(metric))
}

// Ranked is a [Cell.Sample] with +Inf for each run that lacks the metric.
func (c Cell) Ranked(metric string) []float64 {
	values, missing := c.Sample(metric)
	return append(values, slices.Repeat([]float64{math.Inf(1)}, missing)...)
}
