package view

import (
	"encoding/csv"
	"math"
	"slices"
	"strconv"
	"strings"

	"vlab/internal/judge"
	"vlab/internal/record"
	"vlab/internal/trend"
	"vlab/providers"
)

// HistoryCSV prints the report's row for each run, and behind it the columns of the run's build.
func (u *UI) HistoryCSV(h providers.History) {
	cells := slices.Concat(h.Cells, h.Forks)
	metrics, builds := metricsOf(cells), map[record.RunID][]string{}
	for _, c := range h.Trends {
		for i, b := range c.Builds {
			columns := buildColumns(c, i, metrics)
			for _, run := range b.Runs {
				builds[b.Series.IDOf(run.Record)] = columns
			}
		}
	}
	plain := csvRows(cells)
	rows := [][]string{slices.Concat(plain[0], []string{"build", "label", "commit", "modified", "shift", "unconfirmed"},
		each(metrics, func(m judge.Metric) string { return "median_" + m.Name }))}
	for _, c := range cells {
		for _, run := range c.Runs {
			plain = plain[1:]
			// A fork repeats the runs that it shares with its series.
			if id := c.Series.IDOf(run.Record); builds[id] != nil {
				rows = append(rows, slices.Concat(plain[0], builds[id]))
				delete(builds, id)
			}
		}
	}
	_ = csv.NewWriter(u.out).WriteAll(rows) // the stream keeps the error
}

func buildColumns(c trend.Cell, i int, metrics []judge.Metric) []string {
	moved := func(confirmed bool) string {
		var names []string
		for _, s := range c.Shifts {
			if s.Build == i && s.Confirmed == confirmed {
				names = append(names, each(s.Moves, func(m trend.Move) string { return m.Metric.Name })...)
			}
		}
		return strings.Join(names, " ")
	}
	b := c.Builds[i]
	return append([]string{strconv.Itoa(i + 1), csvText(b.Label), csvText(b.Commit), strconv.FormatBool(b.Modified), moved(true), moved(false)},
		each(metrics, func(m judge.Metric) string {
			own := slices.IndexFunc(c.Metrics, func(other trend.Metric) bool { return other.Name == m.Name })
			if own < 0 {
				return ""
			}
			if sample := c.Metrics[own].Samples[i]; len(sample) > 0 && !math.IsInf(sample.Median(), 1) {
				return strconv.FormatFloat(sample.Median(), 'f', -1, 64)
			}
			return ""
		})...)
}
