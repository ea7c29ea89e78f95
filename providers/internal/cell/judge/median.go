package judge

import (
	"math"
	"slices"
)

// Median returns the median of a metric over the judged runs that have it, if there are any.
func (c Cell) Median(metric string) (median float64, ok bool) {
	var sample []float64
	for _, i := range c.valid() {
		if v, ok := c.Runs[i].Metrics[metric]; ok && v.Missing == "" {
			sample = append(sample, v.Number)
		}
	}
	if len(sample) == 0 {
		return 0, false
	}
	slices.Sort(sample)
	// Metrics have whole milliseconds, so this rounds away only the noise of the addition.
	return math.Round((sample[(len(sample)-1)/2]+sample[len(sample)/2])/2*1e4) / 1e4, true
}
