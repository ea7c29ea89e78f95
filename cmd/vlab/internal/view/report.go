package view

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/zclconf/go-cty/cty"

	"vlab/internal/explain"
	"vlab/internal/judge"
)

// Outcome prints what an apply leaves the user with.
func (u *UI) Outcome(cells []judge.Cell, outputs map[string]cty.Value) {
	if len(cells) > 0 {
		u.out.print("\n")
		u.Report(cells)
	}
	if len(outputs) > 0 {
		u.out.print("\n" + u.out.paint(bold, "Outputs:") + "\n")
		u.Outputs(outputs)
	}
}

// Report prints judged cells as text.
func (u *UI) Report(cells []judge.Cell) {
	u.out.print(strings.Join(each(cells, u.cell), "\n"))
	if len(cells) > 1 {
		u.out.print(u.rankings(cells) + "\n" + table("", each(cells, func(c judge.Cell) []string {
			return []string{u.verdict(c.Verdict), c.Series.Address.String()}
		})))
	}
}

func (u *UI) verdict(v judge.Verdict) string {
	styles := map[judge.Verdict]style{judge.Measured: bold, judge.Holds: green, judge.Inconclusive: yellow, judge.Fails: red}
	return u.out.paint(styles[v], string(v))
}

func (u *UI) cell(c judge.Cell) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s  %s", u.out.paint(bold, c.Series.Address.String()), u.verdict(c.Verdict))
	if c.Reason != "" {
		b.WriteString(": " + printable(c.Reason))
	}
	b.WriteString("\n" + factTable(factsOf(c)) + "\n")
	if i, title := explained(c); i >= 0 {
		b.WriteString(u.stages(c, i, title+". ") + "\n")
	}
	odd := explain.Oddities(c)
	b.WriteString(u.runs(c, odd))
	if text := oddText(odd); text != "" {
		b.WriteString("\n" + text)
	}
	if len(c.Expectations) > 0 {
		b.WriteString("\n" + table("  ", each(c.Expectations, func(e judge.Expectation) []string {
			return []string{u.verdict(e.Verdict), printable(e.Metric), printable(e.Reason)}
		})))
	}
	if text := advice(c); text != "" {
		b.WriteString("\n  " + printable(text) + "\n")
	}
	return b.String()
}

// factTable names a kind of fact once, and breaks a long list of settings between two of them.
func factTable(facts []fact) string {
	room := reportWidth - 4
	for _, f := range facts {
		room = min(room, reportWidth-4-ansi.StringWidth(f.Name))
	}
	var rows [][]string
	for i, f := range facts {
		name, lines := printable(f.Name), []string{printable(f.Value)}
		if f.Name == settingsFact {
			lines = wrap(strings.SplitAfter(lines[0], ", "), "  ", room)
			if i > 0 && facts[i-1].Name == f.Name {
				name = ""
			}
		}
		for _, line := range lines {
			name, rows = "", append(rows, []string{name, line})
		}
	}
	return table("  ", rows)
}

// reportWidth is the columns of a terminal that the tables of a report keep within.
const reportWidth = 100

// runs shows the main metrics run by run, and then sums up all that say something.
func (u *UI) runs(c judge.Cell, odd [][]explain.Oddity) string {
	if len(c.Runs) == 0 {
		return "  No run has ended yet.\n"
	}
	var tables []string
	for i, metrics := range fitting(c.Main(), func(some []judge.Metric) string { return table("  ", u.runRows(c, some)) }) {
		rows := u.runRows(c, metrics)
		if i == 0 {
			rows = withRemarks(c, odd, rows)
		}
		tables = append(tables, table("  ", rows))
	}
	return strings.Join(slices.Concat(tables, []string{u.medians(c)}, u.groups(c)), "\n")
}

// fitting splits the columns of a table into parts that keep within [reportWidth].
func fitting(metrics []judge.Metric, render func([]judge.Metric) string) (parts [][]judge.Metric) {
	for len(metrics) > 0 {
		n := len(metrics)
		for n > 1 && widest(render(metrics[:n])) > reportWidth {
			n--
		}
		parts, metrics = append(parts, metrics[:n]), metrics[n:]
	}
	return parts
}

// runRows ends each row with an empty cell, for a remark.
func (u *UI) runRows(c judge.Cell, metrics []judge.Metric) [][]string {
	rows := [][]string{u.header(slices.Concat([]string{"run"}, each(metrics, metricName), []string{""})...)}
	for i, run := range c.Runs {
		rows = append(rows, slices.Concat([]string{strconv.Itoa(i + 1)}, each(metrics, func(m judge.Metric) string {
			if misses(c, m, i) {
				return u.out.paint(red, valueText(run, m))
			}
			return valueText(run, m)
		}), []string{""}))
	}
	return rows
}

// withRemarks puts each run's remarks beside its row, or below it if there is no room.
func withRemarks(c judge.Cell, odd [][]explain.Oddity, rows [][]string) [][]string {
	room, all := reportWidth-widest(table("  ", rows))-2, [][]string{rows[0]}
	for i, row := range rows[1:] {
		all = append(all, row)
		if text := printable(markedRemarks(c, i, odd)); widest(text) <= room {
			row[len(row)-1] = text
		} else if text != "" {
			all = append(all, []string{"", text})
		}
	}
	return all
}

func widest(text string) int { return slices.Max(each(strings.Split(text, "\n"), ansi.StringWidth)) }

func (u *UI) header(names ...string) []string {
	return each(names, func(name string) string { return u.out.paint(faint, name) })
}

func (u *UI) medians(c judge.Cell) string {
	predicted := "predicted"
	if len(c.Series.Predictions) == 0 {
		predicted = ""
	}
	return table("  ", append([][]string{u.header("metric", "median", "95% interval", predicted)}, each(c.Notable(), func(m judge.Metric) []string {
		return []string{m.Name, u.out.paint(bold, medianText(c, m)), intervalText(c, m), predictedText(c, m)}
	})...))
}
