package view

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/zclconf/go-cty/cty"

	"vlab/internal/phrase"
	"vlab/providers"
	"vlab/schema"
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
	facts := [][]string{{"fault", printable(c.Series.Fault) + " on " + phrase.And(each(c.Series.Environments, schema.Addr.String))}}
	for _, image := range c.Series.Images {
		facts = append(facts, []string{image.Role + " image", printable(image.Source)})
	}
	b.WriteString("\n" + table("  ", facts) + "\n" + u.runs(c))

	var rows [][]string
	for _, e := range c.Expectations {
		rows = append(rows, []string{u.verdict(e.Verdict), e.Metric, e.Reason})
	}
	if rows != nil {
		b.WriteString("\n" + table("  ", rows))
	}
	if c.Verdict == providers.Inconclusive {
		fmt.Fprintf(&b, "\n  To measure it afresh: vlab apply -replace=%s\n", shellescape.Quote(c.Series.Address.String()))
	}
	return b.String()
}

// runs is a table with a column for each metric that the cell has.
func (u *UI) runs(c providers.Cell) string {
	metrics := slices.DeleteFunc(providers.Metrics(), func(m providers.Metric) bool {
		if len(c.Runs) == 0 {
			return true
		}
		_, measured := c.Runs[0].Metrics[m.Name]
		return !measured
	})
	if len(metrics) == 0 {
		return "  No run has ended yet.\n"
	}
	row := func(first string, value func(providers.Metric) string, note string) []string {
		return slices.Concat([]string{first}, each(metrics, value), []string{note})
	}
	rows := [][]string{row(u.out.paint(faint, "run"), func(m providers.Metric) string { return u.out.paint(faint, m.Name) }, "")}
	for i, run := range c.Runs {
		var notes []string
		if len(c.Series.Environments) > 1 {
			notes = append(notes, run.Environment)
		}
		if run.Warmup {
			notes = append(notes, "warm-up")
		}
		cells := row(strconv.Itoa(i+1), func(m providers.Metric) string {
			v := run.Metrics[m.Name]
			if v.Missing == "" {
				return m.Unit.Format(v.Number)
			}
			if run.Void == "" {
				notes = append(notes, v.Missing)
			}
			return "-"
		}, "")
		if run.Void != "" {
			notes = append(notes, "void: "+printable(run.Void))
		}
		cells[len(cells)-1] = strings.Join(notes, "; ")
		rows = append(rows, cells)
	}
	rows = append(rows, row(u.out.paint(bold, "median"), func(m providers.Metric) string {
		if median, ok := c.Median(m.Name); ok {
			return u.out.paint(bold, m.Unit.Format(median))
		}
		return "-"
	}, ""))
	if len(c.Series.Predictions) > 0 {
		rows = append(rows, row("predicted", func(m providers.Metric) string {
			if band, ok := c.Series.Predictions[m.Name]; ok {
				return span(m, band.Low, band.High)
			}
			return ""
		}, ""))
	}
	return table("  ", rows)
}
