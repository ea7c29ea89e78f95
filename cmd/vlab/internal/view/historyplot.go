package view

import (
	"math"
	"slices"

	"vlab/internal/judge"
	"vlab/internal/trend"
)

// trendPlot is one metric over a cell's builds. Its heights count from the top, as SVG's do.
type trendPlot struct {
	Name, Meaning, Newest string
	Finding               trend.Finding
	// First and Last name the builds at the ends.
	First, Last string

	Ticks  []tick
	Bounds []tick
	Levels []trendLevel
	Marks  []trendMark
	Dots   []trendDot
}

type trendLevel struct {
	From, To, Y percent
}

// trendMark is a shift, over the builds with which it may have come.
type trendMark struct {
	X      percent
	Range  extent
	Letter string
	Tone   judge.Verdict
}

// trendDot is a build. It has no Y if half of its runs lack a value.
type trendDot struct {
	X, Low, High percent
	Y            *percent
	Radius       float64
	Lacking      bool
	Title        string
}

func trendPlots(c trend.Cell) []trendPlot {
	return each(c.Metrics, func(m trend.Metric) trendPlot {
		s, newest := scaleOf(m.Metric), c.Builds[len(c.Builds)-1]
		p := trendPlot{
			Name: m.Name, Meaning: meaningOf(m.Metric), Newest: levelText(m.Samples[len(m.Samples)-1], s.format), Finding: m.Finding,
			First: pointName(c.Builds[0]), Last: pointName(newest),
		}
		highest := slices.Max(append(slices.Concat(each(m.Samples, trend.Sample.Numbers)...), 0))
		// A bound far above all values would flatten them.
		const farAbove = 4
		var bounds []float64
		for _, e := range newest.Series.Expectations {
			for _, bound := range []*float64{e.AtLeast, e.AtMost} {
				if e.Metric == m.Name && bound != nil && *bound <= farAbove*highest {
					bounds = append(bounds, *bound)
				}
			}
		}
		up := s.axis(slices.Max(append([]float64{highest}, bounds...)))
		p.Ticks, p.Bounds = up.upwards(), each(bounds, func(x float64) tick { return tick{X: up.height(x), Label: s.exact(x)} })
		p.draw(c, m, up.height)
		return p
	})
}

func (p *trendPlot) draw(c trend.Cell, m trend.Metric, y func(float64) percent) {
	// Each build has a column, and a shift is at the left edge of one.
	across := axis{low: 0, high: float64(len(c.Builds))}
	edge := func(build int) percent { return across.at(float64(build)) }
	for _, l := range m.Levels {
		if !math.IsInf(l.Median(), 1) {
			p.Levels = append(p.Levels, trendLevel{edge(l.First), edge(l.Last + 1), y(l.Median())})
		}
	}
	for i, s := range c.Shifts {
		if s.Moved(m.Metric) {
			p.Marks = append(p.Marks, trendMark{edge(s.Build), across.between(float64(s.Earliest), float64(s.Latest)), shiftLetter(i), shiftTone(s)})
		}
	}
	for i, sample := range m.Samples {
		if len(sample) == 0 {
			continue
		}
		d := trendDot{X: across.at(float64(i) + 0.5), Lacking: sample.Lacking() > 0, Title: pointName(c.Builds[i]) + ": " + levelText(sample, scaleOf(m.Metric).format)}
		// Dots shrink as they get many, but for the newest.
		const largest = 4
		if d.Radius = largest; i < len(c.Builds)-1 {
			d.Radius = math.Round(min(max(20/math.Sqrt(float64(len(c.Builds))), 1.5), largest)*2) / 2
		}
		if numbers := sample.Numbers(); len(numbers) > 0 {
			d.Low, d.High = y(numbers[0]), y(numbers[len(numbers)-1])
		}
		if !math.IsInf(sample.Median(), 1) {
			d.Y = new(y(sample.Median()))
		}
		p.Dots = append(p.Dots, d)
	}
}
