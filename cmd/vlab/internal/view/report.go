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
	"vlab/providers"
)

// Outcome prints what an apply leaves the user with.
func (u *UI) Outcome(r providers.Report, outputs map[string]cty.Value) {
	if len(r.Verdicts()) > 0 {
		u.out.print("\n")
		u.Report(r)
	}
	u.titledOutputs(outputs)
}

// Report prints judged cells and searches as text.
func (u *UI) Report(r providers.Report) {
	sections := each(r.Cells, u.cell)
	verdicts := each(r.Cells, func(c judge.Cell) []string { return []string{verdictText(u.out, c.Verdict), c.Series.Address.String()} })
	if rankings := u.rankings(r.Cells); rankings != "" {
		sections[len(sections)-1] += rankings
	}
	for _, s := range searchesOf(r) {
		sections, verdicts = append(sections, s.text(u.out)), append(verdicts, []string{verdictText(u.out, s.Verdict), s.Series.Address.String()})
	}
	if len(verdicts) > 1 {
		sections = append(sections, table("", verdicts))
	}
	u.out.print(strings.Join(sections, "\n"))
}

func verdictText(out *stream, v judge.Verdict) string {
	styles := map[judge.Verdict]style{judge.Measured: bold, judge.Holds: green, judge.Inconclusive: yellow, judge.Fails: red}
	return out.paint(styles[v], string(v))
}

func (u *UI) cell(c judge.Cell) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s  %s", u.out.paint(bold, c.Series.Address.String()), verdictText(u.out, c.Verdict))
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
			return []string{verdictText(u.out, e.Verdict), printable(e.Metric), printable(e.Reason)}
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
