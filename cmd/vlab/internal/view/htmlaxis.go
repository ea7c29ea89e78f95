package view

import (
	"fmt"
	"math"
	"strconv"
	"time"
)

// percent is a place or a width in a chart. Charts have no unit of their own, so that they stretch
// with the window while their text keeps its size.
type percent float64

func (p percent) String() string {
	return strconv.FormatFloat(math.Round(float64(p)*100)/100, 'f', -1, 64) + "%"
}

// axis maps values to the width of a chart.
type axis struct {
	low, high float64
	Ticks     []tick
}

type tick struct {
	X     percent
	Label string
	// Minor is set for every other tick of an axis that has more than a phone has room for.
	Minor bool
}

// extent is a stretch of an [axis].
type extent struct {
	X, Width percent
}

// newAxis puts ticks at round values, which are multiples of one step. If whole, they are whole numbers.
func newAxis(low, high float64, whole bool, label func(float64) string) axis {
	const mostSteps, stepsOnAPhone = 8, 5
	a := axis{low: low, high: high}
	least := (high - low) / mostSteps
	if whole {
		least = max(least, 1)
	}
	step := math.Pow(10, math.Floor(math.Log10(least)))
	for _, factor := range []float64{1, 2, 5, 10} {
		if step*factor >= least {
			step *= factor
			break
		}
	}
	for i := int(math.Ceil(low / step)); float64(i)*step <= high; i++ {
		x := math.Round(float64(i)*step*1e6) / 1e6
		a.Ticks = append(a.Ticks, tick{a.at(x), label(x), i%2 != 0 && (high-low)/step > stepsOnAPhone})
	}
	return a
}

func timeAxis(start, end time.Duration) axis {
	return newAxis(start.Seconds(), max(end, time.Second).Seconds(), false, func(x float64) string { return fmt.Sprintf("%gs", x) })
}

// step is the distance between ticks.
func (a axis) step() percent {
	if len(a.Ticks) < 2 {
		return 100
	}
	return a.Ticks[1].X - a.Ticks[0].X
}

func (a axis) during(from, to time.Duration) extent { return a.between(from.Seconds(), to.Seconds()) }

func (a axis) at(x float64) percent {
	return percent(min(max((x-a.low)/(a.high-a.low), 0), 1) * 100)
}

func (a axis) between(from, to float64) extent { return extent{a.at(from), a.at(to) - a.at(from)} }

// height is the place of a value on an axis that goes upwards. It counts from the top, as SVG does.
func (a axis) height(x float64) percent { return 100 - a.at(x) }

// upwards returns the ticks at their heights. A plot is too low for the minor ones.
func (a axis) upwards() (ticks []tick) {
	for _, t := range a.Ticks {
		if !t.Minor {
			ticks = append(ticks, tick{X: 100 - t.X, Label: t.Label})
		}
	}
	return ticks
}
