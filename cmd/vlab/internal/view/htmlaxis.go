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
}

// extent is a stretch of an [axis].
type extent struct {
	X, Width percent
}

// newAxis puts ticks at round values, few enough for a phone. If whole, they are whole numbers.
func newAxis(low, high float64, whole bool, label func(float64) string) axis {
	const mostSteps = 7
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
		a.Ticks = append(a.Ticks, tick{a.at(x), label(x)})
	}
	return a
}

func timeAxis(start, end time.Duration) axis {
	return newAxis(start.Seconds(), max(end, time.Second).Seconds(), false, func(x float64) string { return fmt.Sprintf("%gs", x) })
}

func (a axis) during(from, to time.Duration) extent { return a.between(from.Seconds(), to.Seconds()) }

func (a axis) at(x float64) percent {
	return percent(min(max((x-a.low)/(a.high-a.low), 0), 1) * 100)
}

func (a axis) between(from, to float64) extent { return extent{a.at(from), a.at(to) - a.at(from)} }
