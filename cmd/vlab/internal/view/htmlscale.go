package view

import (
	"math"
	"strconv"
	"strings"
	"time"

	"vlab/internal/judge"
)

// scale is a kind of value that a reader compares. A page gives all values of a scale one unit, where a terminal would
// mix 780ms and 2.43s.
type scale int

const (
	ofSeconds scale = iota
	// ofLatencies is for latencies, which would vanish on the axis of an outage.
	ofLatencies
	ofCounts
	ofShares
)

func scaleOf(m judge.Metric) scale {
	switch {
	case m.Unit == judge.Count:
		return ofCounts
	case m.Unit == judge.Share:
		return ofShares
	case strings.HasPrefix(m.Plain().Name, "latency_"):
		return ofLatencies
	}
	return ofSeconds
}

// format rounds as [judge.Unit.Format] does, and times in seconds to a millisecond.
func (s scale) format(x float64) string {
	switch s {
	case ofCounts:
	case ofShares:
		return judge.Share.Format(x)
	case ofSeconds:
		x = math.Round(judge.Seconds.Round(x)*1000) / 1000
	case ofLatencies:
		x = judge.Seconds.Round(x)
	}
	return s.exact(x)
}

// exact is for where the last digit can decide.
func (s scale) exact(x float64) string {
	var unit string
	switch {
	case math.IsInf(x, 1):
		return judge.Seconds.Exact(x)
	case s == ofSeconds:
		unit = "s"
	case s == ofLatencies:
		x, unit = x*1000, "ms"
	}
	return strconv.FormatFloat(math.Round(x*1e6)/1e6, 'f', -1, 64) + unit
}

// axis goes from zero to a little past high.
func (s scale) axis(high float64) axis {
	const margin = 1.06
	if high <= 0 {
		high = 1
	}
	return newAxis(0, high*margin, s == ofCounts, s.exact)
}

func (s scale) span(low, high float64) string { return spanText(s.format, low, high) }

func secondsText(d time.Duration) string { return ofSeconds.format(inSeconds(d)) }

// estimate is a metric's median and what goes with it, in the unit of its scale. What does not exist is empty.
type estimate struct {
	Median, Interval, Predicted string
}

func estimateOf(c judge.Cell, m judge.Metric) estimate {
	s, e := scaleOf(m), estimate{Median: noValue}
	if median, ok := c.Median(m.Name); ok {
		e.Median = s.format(median)
	}
	if interval, ok := c.Interval(m.Name); ok {
		e.Interval = s.span(interval.Low, interval.High)
	}
	if band, ok := c.Series.Predictions[m.Name]; ok {
		e.Predicted = spanText(s.exact, band.Low, band.High)
		if band.Median != nil {
			e.Predicted += ", median " + s.format(*band.Median)
		}
	}
	return e
}
