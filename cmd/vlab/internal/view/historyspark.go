package view

import (
	"fmt"
	"math"
	"slices"

	"vlab/internal/trend"
)

// sparklines draws a cell's metrics in characters. Its columns hold equally many builds, but for the first.
type sparklines struct {
	builds, perColumn int
}

func newSparklines(c trend.Cell) sparklines {
	const widest = 50
	return sparklines{len(c.Builds), (len(c.Builds) + widest - 1) / widest}
}

func (s sparklines) width() int { return (s.builds + s.perColumn - 1) / s.perColumn }

func (s sparklines) column(build int) int { return s.width() - 1 - (s.builds-1-build)/s.perColumn }

func (s sparklines) key() string {
	bar := "A bar is a build's median"
	if s.perColumn > 1 {
		bar = fmt.Sprintf("A bar is the highest median of %d builds", s.perColumn)
	}
	return bar + ", from old to new, and the tallest is full. × is a run without a value, and · a gap."
}

// line scales from zero, so that noise looks as small as it is.
func (s sparklines) line(m trend.Metric) string {
	bars, highest := []rune("▁▂▃▄▅▆▇█"), 0.0
	values := slices.Repeat([]float64{math.Inf(-1)}, s.width())
	for i, sample := range m.Samples {
		switch column := &values[s.column(i)]; {
		case sample.Lacking() > 0:
			*column = math.Inf(1)
		case len(sample) > 0:
			*column, highest = max(*column, sample.Median()), max(highest, sample.Median())
		}
	}
	return string(each(values, func(x float64) rune {
		switch {
		case math.IsInf(x, -1):
			return '·'
		case math.IsInf(x, 1):
			return '×'
		case x <= 0:
			return bars[0]
		default:
			return bars[int(math.Round(x/highest*float64(len(bars)-1)))]
		}
	}))
}

// letters puts each shift's letter in its column.
func (s sparklines) letters(c trend.Cell) string {
	row := slices.Repeat([]byte{' '}, s.width())
	for i, shift := range slices.Backward(c.Shifts) {
		row[s.column(shift.Build)] = shiftLetter(i)[0]
	}
	return string(row)
}

// sparkRows returns a table with a row for each metric, and one that places the shifts. Its text needs no escaping.
func sparkRows(c trend.Cell) [][]string {
	s := newSparklines(c)
	rows := [][]string{{"metric", "builds", "newest", "finding"}}
	for _, m := range c.Metrics {
		newest := noValue
		if last := m.Samples[len(m.Samples)-1]; len(last) > 0 {
			newest = m.Unit.Format(last.Median())
			if math.IsInf(last.Median(), 1) {
				newest = "no value"
			}
		}
		rows = append(rows, []string{m.Name, s.line(m), newest, string(m.Finding)})
	}
	if len(c.Shifts) > 0 {
		rows = append(rows, []string{"", s.letters(c), "", ""})
	}
	return rows
}
