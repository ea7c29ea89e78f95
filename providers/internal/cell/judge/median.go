package judge

import (
	"math"
	"slices"

	"vlab/providers/internal/cell/stats"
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
	values, missing := c.Sample(metric)
	if len(values) <= missing {
		return 0, false
	}
	return tidy(stats.Median(append(values, slices.Repeat([]float64{math.Inf(1)}, missing)...))), true
}
