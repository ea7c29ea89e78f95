package view

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"vlab/internal/explain"
	"vlab/internal/judge"
	"vlab/internal/record"
)

// dotPlot is one metric's runs, over what was predicted and expected.
type dotPlot struct {
	estimate
	Name, Meaning, Range string
	Expectation          judge.Expectation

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
}

type dot struct {
	X percent
	// Y is in pixels.
	Y                  float64
	Class, Title, Link string
	Odd                bool
}

// dotPlots gives all times one axis, and all latencies another. Counts are of different things, so each has its own.
func (x explainedCell) dotPlots() []dotPlot {
	return each(x.Main(), func(m judge.Metric) dotPlot {
		switch s := scaleOf(m); s {
		case ofSeconds:
			return x.dotPlot(m, x.time)
		case ofLatencies:
			return x.dotPlot(m, s.axis(reachOf(x.Cell, s)))
		default:
			return x.dotPlot(m, s.axis(reach(x.Cell, m)))
		}
	})
}

// reachOf is the largest value that the plots of a scale must show.
func reachOf(c judge.Cell, s scale) (high float64) {
	for _, m := range c.Main() {
		if scaleOf(m) == s {
			high = max(high, reach(c, m))
		}
	}
	return high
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

func (x explainedCell) dotPlot(m judge.Metric, a axis) dotPlot {
	c, s := x.Cell, scaleOf(m)
	p := dotPlot{estimate: estimateOf(c, m), Name: m.Name, Meaning: meaningOf(m), Expectation: expectationOf(c, m), Axis: a}
	if values, _ := c.Sample(m.Name); len(values) > 0 {
		p.Range = "range: " + s.span(values[0], values[len(values)-1])
	}
	if band, ok := c.Series.Predictions[m.Name]; ok {
		p.Band = new(a.between(band.Low, band.High))
	}
	if interval, ok := c.Interval(m.Name); ok {
		p.IntervalAt = new(a.between(interval.Low, interval.High))
	}
	if median, ok := c.Median(m.Name); ok {
		p.MedianAt = new(a.at(median))
	}
	least, most := boundsOf(c, m)
	for _, v := range least {
		p.Bounds = append(p.Bounds, bound{a.at(v), a.between(a.low, v), "at least " + s.exact(v)})
	}
	for _, v := range most {
		p.Bounds = append(p.Bounds, bound{a.at(v), a.between(v, a.high), "at most " + s.exact(v)})
	}
	for i, run := range c.Runs {
		if run.Void == "" {
			p.Dots = append(p.Dots, x.dot(m, i, a))
		}
	}
	p.Radius = swarm(p.Dots)
	return p
}

func (x explainedCell) dot(m judge.Metric, i int, a axis) dot {
	run := x.Runs[i]
	v, ok := numberOf(run, m)
	d := dot{
		X: a.at(v), Class: "judged", Title: fmt.Sprintf("run %d: %s", i+1, scaleOf(m).exact(v)), Link: x.runID(i),
		// An odd group makes the value over all groups odd, if that value is the group's.
		Odd: slices.ContainsFunc(x.oddities[i], func(o explain.Oddity) bool {
			_, plain := record.Unqualify(o.Metric)
			return o.Metric == m.Name || plain == m.Name && run.Metrics[o.Metric] == run.Metrics[m.Name]
		}),
	}
	switch {
	case run.Warmup:
		d.Class, d.Title = "warmup", d.Title+", warm-up"
	case misses(x.Cell, m, i):
		d.Class = "missed"
	}
	if !ok {
		d.X, d.Class, d.Title = 100, d.Class+" never", fmt.Sprintf("run %d: %s", i+1, run.Metrics[m.Name].Missing)
	}
	return d
}

// Draws reports whether any of the cell's plots has a kind of mark, so that the key explains only what is there.
func (c htmlCell) Draws(mark string) bool {
	return slices.ContainsFunc(c.Plots, func(p dotPlot) bool {
		has := map[string]bool{"band": p.Band != nil, "bound": len(p.Bounds) > 0, "interval": p.IntervalAt != nil}
		return has[mark] || slices.ContainsFunc(p.Dots, func(d dot) bool {
			return mark == "odd" && d.Odd || slices.Contains(strings.Fields(d.Class), mark)
		})
	})
}

// swarm moves dots up and down until they are clear of each other, as far as the plot's height
// allows. It returns their radius, which shrinks as they get many.
func swarm(dots []dot) (radius float64) {
	const middle, room, pixelsPerPercent = 22, 14, 4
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
