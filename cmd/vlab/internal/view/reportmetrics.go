package view

// This file has what all formats of a report say about a metric.

import (
	"cmp"
	"slices"
	"strings"

	"vlab/internal/judge"
	"vlab/internal/phrase"
	"vlab/internal/record"
)

// noValue stands where a metric has no number.
const noValue = "-"

// metricsOf returns the main metrics of any of the cells.
func metricsOf(cells []judge.Cell) []judge.Metric {
	names := each(slices.Concat(each(cells, judge.Cell.Main)...), metricName)
	return slices.DeleteFunc(judge.Metrics(judge.GroupsOf(cells...)...), func(m judge.Metric) bool { return !slices.Contains(names, m.Name) })
}

func metricName(m judge.Metric) string { return m.Name }

func numberOf(run judge.Run, m judge.Metric) (x float64, ok bool) {
	v, ok := run.Metrics[m.Name]
	return v.Number, ok && v.Missing == ""
}

func valueText(run judge.Run, m judge.Metric) string {
	if x, ok := numberOf(run, m); ok {
		return m.Unit.Format(x)
	}
	return noValue
}

func medianText(c judge.Cell, m judge.Metric) string {
	if median, ok := c.Median(m.Name); ok {
		return m.Unit.Format(median)
	}
	return noValue
}

// intervalText is the 95% interval of the median.
func intervalText(c judge.Cell, m judge.Metric) string {
	if interval, ok := c.Interval(m.Name); ok {
		return spanText(m.Unit.Format, interval.Low, interval.High)
	}
	return noValue
}

// estimateText is the median, and its interval if that says more.
func estimateText(c judge.Cell, m judge.Metric) string {
	median, interval := medianText(c, m), intervalText(c, m)
	if median == noValue || interval == noValue || interval == median {
		return median
	}
	return median + " (" + interval + ")"
}

// spanText writes both ends of a range, or one if they read alike.
func spanText(format func(float64) string, low, high float64) string {
	return strings.Join(slices.Compact([]string{format(low), format(high)}), " to ")
}

// rangeText spans the judged runs.
func rangeText(c judge.Cell, m judge.Metric) string {
	values, missing := c.Sample(m.Name)
	var parts []string
	if len(values) > 0 {
		parts = append(parts, spanText(m.Unit.Format, values[0], values[len(values)-1]))
	}
	if missing > 0 {
		parts = append(parts, "no value in "+phrase.Count(missing, "run"))
	}
	return cmp.Or(strings.Join(parts, ", "), noValue)
}

func predictedText(c judge.Cell, m judge.Metric) string {
	band, ok := c.Series.Predictions[m.Name]
	if !ok {
		return ""
	}
	span, median := bandText(m, band)
	if median == "" {
		return span
	}
	return span + ", median " + median
}

// expectationOf joins all that is expected of a metric.
func expectationOf(c judge.Cell, m judge.Metric) (all judge.Expectation) {
	for _, e := range c.Expectations {
		if e.Metric == m.Name {
			all = all.And(e)
		}
	}
	return all
}

// bandText words a prediction. The median is empty if the model gives none.
func bandText(m judge.Metric, band record.Band) (span, median string) {
	if band.Median != nil {
		median = m.Unit.Format(*band.Median)
	}
	return spanText(m.Unit.Exact, band.Low, band.High), median
}
