package view

import (
	"slices"
	"strings"

	"vlab/internal/judge"
)

// groupRow is a line in the table that sets a cell's groups of clients side by side.
type groupRow struct {
	// Name is a group's, or else the row has what was Predicted for the group above it.
	Name      string
	Predicted bool
	// Values has an empty one for each metric that the group lacks.
	Values []groupValue
}

type groupValue struct {
	Text string
	// Fails is set if the group misses what is expected of it.
	Fails bool
}

const groupHeader = "medians of clients"

// groupRows leaves out the groups that have none of the metrics.
func groupRows(c judge.Cell, metrics []judge.Metric) (rows []groupRow) {
	for _, group := range judge.GroupsOf(c) {
		measured, predicted := groupRow{Name: group}, groupRow{Name: "predicted", Predicted: true}
		for _, m := range metrics {
			var median, band groupValue
			if m = m.Of(group); c.Has(m) {
				median = groupValue{medianText(c, m), expectationOf(c, m).Verdict == judge.Fails}
			}
			if b, ok := c.Series.Predictions[m.Name]; ok {
				band.Text, _ = bandText(m, b)
			}
			measured.Values, predicted.Values = append(measured.Values, median), append(predicted.Values, band)
		}
		rows = append(rows, measured, predicted)
	}
	return slices.DeleteFunc(rows, func(row groupRow) bool {
		return !slices.ContainsFunc(row.Values, func(v groupValue) bool { return v.Text != "" })
	})
}

// groups returns that table, in as many parts as the width takes.
func (u *UI) groups(c judge.Cell) []string {
	render := func(metrics []judge.Metric) string {
		rows := [][]string{u.header(slices.Concat([]string{groupHeader}, each(metrics, metricName), []string{""})...)}
		for _, row := range groupRows(c, metrics) {
			cells := slices.Concat([]string{printable(row.Name)}, each(row.Values, func(v groupValue) string {
				if v.Fails {
					return u.out.paint(red, v.Text)
				}
				return v.Text
			}), []string{""})
			if row.Predicted {
				cells[0] = "  " + cells[0]
				cells = u.header(cells...)
			}
			rows = append(rows, cells)
		}
		return table("  ", rows)
	}
	return each(fitting(c.ByGroup(), render), render)
}

func markdownGroups(c judge.Cell) string {
	metrics := c.ByGroup()
	if metrics == nil {
		return ""
	}
	header := append([]string{"Medians of clients"}, each(metrics, metricName)...)
	return markdownTable(header, each(groupRows(c, metrics), func(row groupRow) []string {
		name := "**" + markdownText(row.Name) + "**"
		if row.Predicted {
			name = "*" + row.Name + "*"
		}
		return append([]string{name}, each(row.Values, func(v groupValue) string {
			if v.Fails {
				return "**" + v.Text + "** ❌"
			}
			return v.Text
		})...)
	})) + "\n"
}

// groupFacts has each group's values in one run.
func groupFacts(c judge.Cell, run judge.Run) (facts []fact) {
	metrics := c.ByGroup()
	for _, group := range judge.GroupsOf(c) {
		var values []string
		for _, m := range metrics {
			if c.Has(m.Of(group)) {
				values = append(values, m.Name+" "+valueText(run, m.Of(group)))
			}
		}
		facts = append(facts, inLines("clients "+group, values)...)
	}
	return facts
}

// inLines spreads values over facts, of which the first has the name.
func inLines(name string, values []string) []fact {
	const inALine = 4
	return listed(name, each(slices.Collect(slices.Chunk(values, inALine)), func(line []string) string { return strings.Join(line, ", ") }))
}
