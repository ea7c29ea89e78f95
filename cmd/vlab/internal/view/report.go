package view

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/zclconf/go-cty/cty"

	"vlab/providers"
)

// Outcome prints what an apply leaves the user with.
func (u *UI) Outcome(cells []providers.Cell, outputs map[string]cty.Value) {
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
func (u *UI) Report(cells []providers.Cell) {
	u.out.print(strings.Join(each(cells, u.cell), "\n"))
	if len(cells) > 1 {
		u.out.print("\n" + table("", each(cells, func(c providers.Cell) []string {
			return []string{u.verdict(c.Verdict), c.Series.Address.String()}
		})))
	}
}

func (u *UI) verdict(v providers.Verdict) string {
	styles := map[providers.Verdict]style{providers.Measured: bold, providers.Holds: green, providers.Inconclusive: yellow, providers.Fails: red}
	return u.out.paint(styles[v], string(v))
}

func (u *UI) cell(c providers.Cell) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s  %s", u.out.paint(bold, c.Series.Address.String()), u.verdict(c.Verdict))
	if c.Reason != "" {
		b.WriteString(": " + printable(c.Reason))
	}
	b.WriteString("\n" + factTable(factsOf(c)) + "\n" + u.runs(c))
	if len(c.Expectations) > 0 {
		b.WriteString("\n" + table("  ", each(c.Expectations, func(e providers.Expectation) []string {
			return []string{u.verdict(e.Verdict), printable(e.Metric), printable(e.Reason)}
		})))
	}
	switch i := culprit(c); {
	case c.Verdict == providers.Inconclusive:
		fmt.Fprintf(&b, "\n  To measure it afresh: vlab apply -replace=%s\n", shellescape.Quote(c.Series.Address.String()))
	case i >= 0:
		// The ID finds the run again whichever series is current by then.
		fmt.Fprintf(&b, "\n  To see what happened: %s\n", RunCommand(printable(c.Series.ID), i+1))
	}
	return b.String()
}

func factTable(facts []fact) string {
	return table("  ", each(facts, func(f fact) []string { return []string{printable(f.Name), printable(f.Value)} }))
}

// runs is a table with a column for each metric that the cell has.
func (u *UI) runs(c providers.Cell) string {
	metrics := c.Main()
	if len(metrics) == 0 {
		return "  No run has ended yet.\n"
	}
	row := func(first string, value func(providers.Metric) string, note string) []string {
		return slices.Concat([]string{first}, each(metrics, value), []string{note})
	}
	rows := [][]string{row(u.out.paint(faint, "run"), func(m providers.Metric) string { return u.out.paint(faint, m.Name) }, "")}
	for i, run := range c.Runs {
		rows = append(rows, row(strconv.Itoa(i+1), func(m providers.Metric) string {
			if misses(c, m, i) {
				return u.out.paint(red, valueText(run, m))
			}
			return valueText(run, m)
		}, printable(remarks(c, run))))
	}
	rows = append(rows, row(u.out.paint(bold, "median"), func(m providers.Metric) string { return u.out.paint(bold, medianText(c, m)) }, ""))
	if len(c.Series.Predictions) > 0 {
		rows = append(rows, row("predicted", func(m providers.Metric) string { return predictedText(c, m) }, ""))
	}
	return table("  ", rows)
}

// History lists series, a line each.
func (u *UI) History(cells []providers.Cell) {
	metrics := metricsOf(cells)
	header := slices.Concat([]string{"cell", "series", "started", "verdict", "runs"}, each(metrics, metricName), []string{"images"})
	rows := [][]string{each(header, func(name string) string { return u.out.paint(faint, name) })}
	for _, c := range cells {
		rows = append(rows, slices.Concat(
			[]string{c.Series.Address.String(), printable(c.Series.ID), moment(c.Series.Started), u.verdict(c.Verdict), strconv.Itoa(c.Judged())},
			each(metrics, func(m providers.Metric) string { return medianText(c, m) }),
			[]string{printable(strings.Join(each(imagesOf(c), func(f fact) string { return f.Value }), ", "))}))
	}
	u.out.print(table("", rows))
}
