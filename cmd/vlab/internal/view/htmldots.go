package view

import (
	"fmt"
	"math"
	"slices"

	"vlab/internal/judge"
)

// dotPlot is one metric's runs, over what was predicted and expected.
type dotPlot struct {
	Name, Doc, Median, Interval, Range, Predicted string
	Expectation                                   judge.Expectation

	Axis             axis
	Band, IntervalAt *extent
	Bounds           []bound
	MedianAt         *percent
	Dots             []dot
	Radius           float64
}

// bound is a line, and beyond it the values that would fail.
type bound struct {
	At     percent
	Beyond extent
	Label  string
	// Leftwards is set if the label has more room to the left of the line.
	Leftwards bool
}

type dot struct {
	X percent
	// Y is in pixels.
	Y                  float64
	Class, Title, Link string
}

func dotPlots(cellID string, c judge.Cell) []dotPlot {
	metrics := c.Main()
	reaches := each(metrics, func(m judge.Metric) float64 { return reach(c, m) })
	plots := make([]dotPlot, len(metrics))
	for i, m := range metrics {
		// Metrics of one unit and about one size share a scale, so that they line up.
		high := reaches[i]
		for j, other := range metrics {
			if other.Unit == m.Unit && reaches[j] < 4*reaches[i] {
				high = max(high, reaches[j])
			}
		}
		if high == 0 {
			high = 1
		}
		const margin = 1.08
		plots[i] = newDotPlot(cellID, c, m, newAxis(0, high*margin, m.Unit == judge.Count, m.Unit.Exact))
	}
	return plots
}

// reach is the largest value that a metric's plot must show.
func reach(c judge.Cell, m judge.Metric) float64 {
	high := c.Series.Predictions[m.Name].High
	for _, run := range c.Runs {
		x, _ := numberOf(run, m)
		high = max(high, x)
	}
	least, most := boundsOf(c, m)
	return slices.Max(slices.Concat(least, most, []float64{high}))
}

func boundsOf(c judge.Cell, m judge.Metric) (least, most []float64) {
	for _, judged := range c.Expectations {
		e := judged.Block
		if e.Metric == m.Name && e.AtLeast != nil {
			least = append(least, *e.AtLeast)
		}
		if e.Metric == m.Name && e.AtMost != nil {
			most = append(most, *e.AtMost)
		}
	}
	return least, most
}

func newDotPlot(cellID string, c judge.Cell, m judge.Metric, a axis) dotPlot {
	p := dotPlot{
		Name: m.Name, Doc: m.Doc, Median: medianText(c, m), Range: rangeText(c, m), Predicted: predictedText(c, m),
		Expectation: expectationOf(c, m), Axis: a,
	}
	if band, ok := c.Series.Predictions[m.Name]; ok {
		p.Band = new(a.between(band.Low, band.High))
	}
	if interval, ok := c.Interval(m.Name); ok {
		p.Interval, p.IntervalAt = intervalText(c, m), new(a.between(interval.Low, interval.High))
	}
	if median, ok := c.Median(m.Name); ok {
		p.MedianAt = new(a.at(median))
	}
	least, most := boundsOf(c, m)
	for _, x := range least {
		p.Bounds = append(p.Bounds, bound{a.at(x), a.between(a.low, x), "≥ " + m.Unit.Exact(x), a.at(x) > 15})
	}
	for _, x := range most {
		p.Bounds = append(p.Bounds, bound{a.at(x), a.between(x, a.high), "≤ " + m.Unit.Exact(x), a.at(x) > 85})
	}
	for i, run := range c.Runs {
		if run.Void != "" {
			continue
		}
		x, ok := numberOf(run, m)
		d := dot{X: a.at(x), Class: "judged", Title: fmt.Sprintf("run %d: %s", i+1, m.Unit.Exact(x)), Link: runID(cellID, i)}
		switch {
		case run.Warmup:
			d.Class, d.Title = "warmup", d.Title+", warm-up"
		case misses(c, m, i):
			d.Class = "missed"
		}
		if !ok {
			d.X, d.Class, d.Title = 100, d.Class+" never", fmt.Sprintf("run %d: %s", i+1, run.Metrics[m.Name].Missing)
		}
		p.Dots = append(p.Dots, d)
	}
	p.Radius = swarm(p.Dots)
	return p
}

// swarm moves dots up and down until they are clear of each other, as far as the plot's height
// allows. It returns their radius, which shrinks as they get many.
func swarm(dots []dot) (radius float64) {
	const middle, room, pixelsPerPercent = 32, 16, 6
	radius = math.Round(min(max(24/math.Sqrt(float64(len(dots))), 1.5), 4.5)*2) / 2
	rows := 2*int(room/(1.75*radius)) + 1
	placed := make([][]percent, rows)
	for i := range dots {
		best, fewest := 0, math.MaxInt
		for row, xs := range placed {
			overlaps := 0
			for _, x := range xs {
				if math.Abs(float64(x-dots[i].X))*pixelsPerPercent < 2*radius {
					overlaps++
				}
			}
			if overlaps < fewest {
				best, fewest = row, overlaps
			}
		}
		placed[best] = append(placed[best], dots[i].X)
		// Rows alternate around the middle: 0, -1, 1, -2, 2.
		dots[i].Y = middle + math.Round(float64((best+1)/2*(1-best%2*2))*1.75*radius)
	}
	return radius
}
