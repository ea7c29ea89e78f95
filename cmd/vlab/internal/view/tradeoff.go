package view

// This file plots a tune's metric against the stall of the API server that each setting rides out.

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"vlab/internal/search/tune"
)

// tradeOffPlot has the stall across, and the metric upwards. Its heights count from the top, as SVG's do.
type tradeOffPlot struct {
	Metric string
	Stall  axis
	Ticks  []tick
	// Front joins the best predictions.
	Front []tradeOffLine
	Dots  []tradeOffDot
}

type tradeOffLine struct {
	X1, Y1, X2, Y2 percent
}

type tradeOffDot struct {
	X, Y         percent
	Class, Title string
	// Interval is that of the confirmed median, or nil.
	Interval *tradeOffLine
}

// tradeOffPart has a few of the settings on the front as bars, and all of them in its plot.
func (r tuneRanking) tradeOffPart() searchPart {
	const barWidth = 12
	shown := r.tradeOffSample()
	longest := slices.Max(each(shown, func(c tuneCandidate) float64 { return c.Predicted.level() }))
	bar := func(c tuneCandidate) string {
		n := 0
		if longest > 0 {
			n = int(math.Ceil(barWidth * c.Predicted.level() / longest))
		}
		return strings.Repeat("█", n) + " " + r.medianText(c)
	}
	columns := append([]candidateColumn{{"rides out", func(c tuneCandidate) string { return cmp.Or(c.stallText(), "0s") }}, {"predicted " + r.Metric, bar}}, r.keyColumns()...)
	return searchPart{
		Title: "Trade-off: the lowest " + r.Metric + " for each stall of the API server that is ridden out",
		Plot:  r.plot(), Table: candidateTable(shown, columns, func(c tuneCandidate) string {
			if c.Fate == tune.Untried {
				return ""
			}
			return strings.ReplaceAll(string(c.Fate), "_", " ")
		}),
	}
}

// front has the settings of the trade-off that can be drawn.
func (r tuneRanking) front() []tuneCandidate {
	return slices.DeleteFunc(slices.Clone(r.TradeOff), func(c tuneCandidate) bool { return c.Predicted == nil })
}

// tradeOffSample spreads a few rows evenly over the front, and adds the first candidate.
func (r tuneRanking) tradeOffSample() (shown []tuneCandidate) {
	const most = 5
	front := r.front()
	n := min(len(front), most)
	for i := range n {
		shown = append(shown, front[i*(len(front)-1)/max(n-1, 1)])
	}
	if len(r.Candidates) > 0 && r.Candidates[0].Predicted != nil {
		first := r.Candidates[0]
		shown = append(slices.DeleteFunc(shown, func(c tuneCandidate) bool { return maps.Equal(c.Settings, first.Settings) }), first)
	}
	slices.SortStableFunc(shown, func(a, b tuneCandidate) int { return cmp.Compare(a.stall(), b.stall()) })
	return shown
}

func (c tuneCandidate) stall() float64 { return *cmp.Or(c.RidesOut, new(0.0)) }

func (r tuneRanking) plot() *tradeOffPlot {
	front := r.front()
	measured := slices.DeleteFunc(slices.Clone(r.Candidates), func(c tuneCandidate) bool { return c.Measured == nil || c.Measured.Median == nil })
	var longest, highest float64
	for _, c := range front {
		longest, highest = max(longest, c.stall()), max(highest, c.Predicted.level())
	}
	for _, c := range measured {
		longest, highest = max(longest, c.stall()), max(highest, *c.Measured.Median)
		if i := c.Measured.Interval; i != nil && i.High != nil {
			highest = max(highest, *i.High)
		}
	}
	s := scaleOf(r.metric())
	p, up := &tradeOffPlot{Metric: r.Metric, Stall: ofSeconds.axis(longest)}, s.axis(highest)
	p.Ticks = up.upwards()
	dot := func(c tuneCandidate, value float64, class, how string) tradeOffDot {
		return tradeOffDot{X: p.Stall.at(c.stall()), Y: up.height(value), Class: class, Title: flat(c.title + ": " + how + " " + s.format(value))}
	}
	for i, c := range front {
		p.Dots = append(p.Dots, dot(c, c.Predicted.level(), "warmup", "predicted"))
		if i > 0 {
			p.Front = append(p.Front, tradeOffLine{p.Dots[i-1].X, p.Dots[i-1].Y, p.Dots[i].X, p.Dots[i].Y})
		}
	}
	// The best comes last, so that no other hides it.
	for _, c := range slices.Backward(measured) {
		class := cmp.Or(map[tune.Fate]string{tune.Confirmed: "confirmed", tune.Broken: "missed"}[c.Fate], "judged")
		d := dot(c, *c.Measured.Median, class, string(c.Fate)+", measured")
		if i := c.Measured.Interval; i != nil && i.Low != nil {
			d.Interval = &tradeOffLine{d.X, up.height(*i.Low), d.X, up.height(*cmp.Or(i.High, &up.high))}
		}
		p.Dots = append(p.Dots, d)
	}
	return p
}

// Draws reports whether the plot has a class of dots, so that the key explains only what is there.
func (p tradeOffPlot) Draws(class string) bool {
	return slices.ContainsFunc(p.Dots, func(d tradeOffDot) bool { return d.Class == class })
}
