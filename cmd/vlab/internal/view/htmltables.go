package view

import (
	"slices"

	"vlab/internal/judge"
)

// metricRow is a metric without a plot: its medians, beside what it means.
type metricRow struct {
	Name, Meaning string
	Medians       []groupMedian
}

// groupMedian is that of a Group, or of all clients.
type groupMedian struct {
	estimate
	Group string
	// Fails is set if the group misses what is expected of it.
	Fails bool
}

func otherMetrics(c judge.Cell) (rows []metricRow) {
	plotted := each(c.Main(), metricName)
	for _, m := range c.Notable() {
		if !slices.Contains(plotted, m.Name) {
			rows = append(rows, metricRow{m.Name, meaningOf(m), []groupMedian{{estimate: estimateOf(c, m)}}})
		}
	}
	return rows
}

// groupsToHTML has a row for each metric, since a phone has no room for a column for each.
func groupsToHTML(c judge.Cell) []metricRow {
	return each(c.ByGroup(), func(m judge.Metric) metricRow {
		row := metricRow{Name: m.Name, Meaning: meaningOf(m)}
		for _, group := range judge.GroupsOf(c) {
			var median groupMedian // an empty one keeps the other groups in their columns
			if own := m.Of(group); c.Has(own) {
				median = groupMedian{estimateOf(c, own), group, expectationOf(c, own).Verdict == judge.Fails}
			}
			row.Medians = append(row.Medians, median)
		}
		return row
	})
}

type htmlRanking struct {
	Fault     string
	Time      axis
	Standings []htmlStanding
}

type htmlStanding struct {
	estimate
	Place, Address, Failures, Remark string
	// Bar ends at the median downtime. Both are nil where the figure does not exist.
	Bar, IntervalAt *extent
}

func rankingToHTML(r judge.Ranking) htmlRanking {
	down := judge.Downtime()
	failures, _ := judge.Lookup("failures")
	var longest float64
	for _, s := range r.Standings {
		values, _ := s.Sample(down.Name)
		longest = slices.Max(append(values, longest))
	}
	a := ofSeconds.axis(longest)
	return htmlRanking{printable(r.Fault), a, each(r.Standings, func(s judge.Standing) htmlStanding {
		out := htmlStanding{
			estimate: estimateOf(s.Cell, down), Place: placeText(s), Address: s.Series.Address.String(),
			Failures: medianText(s.Cell, failures), Remark: s.Remark,
		}
		if median, ok := s.Median(down.Name); ok {
			out.Bar = new(a.between(0, median))
		}
		if interval, ok := s.Interval(down.Name); ok {
			out.IntervalAt = new(a.between(interval.Low, interval.High))
		}
		return out
	})}
}
