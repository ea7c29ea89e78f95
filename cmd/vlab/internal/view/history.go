package view

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"vlab/internal/judge"
	"vlab/internal/trend"
	"vlab/providers"
)

// History lists series, a line each, and then the trend of each cell.
func (u *UI) History(h providers.History) {
	u.out.print(u.seriesTable(h.Cells))
	trends := shownTrends(h)
	for _, c := range trends {
		u.out.print("\n" + u.trend(c))
	}
	if len(trends) > 0 {
		u.out.print("\n" + u.out.paint(bold, trendHeadline(trends)+".") + "\n")
	}
}

// HistoryJUnit prints a suite for each series. A shift is no verdict, so it is no test.
func (u *UI) HistoryJUnit(h providers.History) { u.ReportJUnit(h.Report) }

func (u *UI) seriesTable(cells []judge.Cell) string {
	metrics, build := metricsOf(cells), ""
	if slices.ContainsFunc(cells, func(c judge.Cell) bool { return buildsText(c) != "" }) {
		build = "build"
	}
	header := slices.Concat([]string{"cell", "series", "started", "verdict", "runs"}, each(metrics, metricName), []string{build, "images"})
	rows := [][]string{u.header(header...)}
	for _, c := range cells {
		rows = append(rows, slices.Concat(
			[]string{c.Series.Address.String(), printable(c.Series.ID), moment(c.Series.Started), verdictText(u.out, c.Verdict), strconv.Itoa(c.Judged())},
			each(metrics, func(m judge.Metric) string { return medianText(c, m) }),
			[]string{buildsText(c), printable(strings.Join(each(imagesOf(c), func(f fact) string { return f.Value }), ", "))}))
	}
	return table("", rows)
}

func (u *UI) trend(c trend.Cell) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s  %s as last run\n  %s\n", u.out.paint(bold, c.Address.String()), verdictText(u.out, c.Verdict()), buildSpan(c))
	if len(c.Metrics) > 0 {
		rows := sparkRows(c)
		rows[0] = u.header(rows[0]...)
		b.WriteString(table("  ", rows) + "  " + u.out.paint(faint, newSparklines(c).key()) + "\n")
	}
	for _, caveat := range trendCaveats(c) {
		b.WriteString("  " + caveat + "\n")
	}
	for i, s := range c.Shifts {
		const indent = "     "
		color := map[judge.Verdict]style{judge.Fails: red, judge.Inconclusive: yellow, judge.Holds: green}[shiftTone(s)]
		fmt.Fprintf(&b, "\n  %s  %s\n", shiftLetter(i), u.out.paint(color, shiftTitle(c, s)))
		b.WriteString(indent + strings.Join(shiftNotes(c, s), "\n"+indent) + "\n")
		b.WriteString(table(indent, each(s.Moves, func(m trend.Move) []string {
			return []string{"median ", m.Metric.Name, moveText(m, m.Metric.Unit.Format)}
		})))
		b.WriteString(table(indent, each(changeFacts(s), func(f fact) []string { return []string{"changed", f.Name, f.Value} })))
		if len(s.Changes) == 0 {
			b.WriteString(indent + noChange + "\n")
		}
	}
	return b.String()
}
