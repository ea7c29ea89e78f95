package view

import (
	"cmp"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"vlab/internal/phrase"
	"vlab/plan"
)

// planWidth is the number of characters beyond which the columns of instances go on in another table.
const planWidth = 130

// group prints instances together, unless they have so little in common that one after the other is shorter.
func (u *UI) group(g planGroup, verbose bool) string {
	if len(g) == 1 {
		return u.change(g[0], verbose)
	}
	together := u.instances(g)
	var apart []string
	spare := strings.Count(together, "\n") + 1 // lines, with the empty one after each instance
	for _, c := range g {
		text := u.change(c, verbose)
		if spare -= strings.Count(text, "\n") + 1; spare < 0 {
			return together
		}
		apart = append(apart, text)
	}
	return strings.Join(apart, "\n")
}

// instances says once what they share, and gives each a row for the rest.
func (u *UI) instances(g planGroup) string {
	shared, settings := g.settings(false)
	rows := each(shared, func(f fact) []string { return []string{printable(f.Name), printable(f.Value)} })

	var predictions, expectations []column
	compact := g.compacted()
	bands, medians, expected := compact.forecasts(planForecast.movement), compact.forecasts(planForecast.medianMovement), compact.forecasts(planForecast.expectation)
	for i, band := range bands {
		common := planForecast{Metric: band.name}
		if band.uniform() && medians[i].uniform() {
			common.Predicted, common.Median = band.values[0], medians[i].values[0]
		} else {
			predictions = withBand(predictions, band, medians[i])
		}
		if want := expected[i]; !want.uniform() {
			expectations = append(expectations, want)
		} else if want.values[0] != "" {
			common.Expected = want.values[:1]
		}
		if common.Predicted != "" || common.Expected != nil {
			rows = append(rows, u.forecastRow(common))
		}
	}
	head := u.symbol(plan.Create) + " " + u.out.paint(bold, g[0].Address.Block()) + "   " + phrase.Count(len(g), "instance") + "\n"
	if settings = gatherSparse(settings); expectations != nil {
		settings = append(settings, gatherExpected(expectations))
	}
	tables := u.instanceTables(g, "predicted (median)", predictions, settings == nil)
	if settings != nil {
		tables = u.instanceTables(g, "", settings, true) + tables
	}
	return head + table("    ", rows) + tables + u.instanceGaps(g)
}

// compacted returns a copy in which each instance has its [planChange.compactForecasts].
func (g planGroup) compacted() planGroup {
	return each(g, func(c planChange) planChange {
		c.Forecasts = c.compactForecasts()
		return c
	})
}

// forecasts has a column for each metric, with one part of its forecast.
func (g planGroup) forecasts(part func(planForecast) string) []column {
	return g.columns(func(c planChange) []fact {
		return each(c.Forecasts, func(f planForecast) fact { return fact{f.Metric, part(f)} })
	})
}

// withBand adds a metric's column, or only its name if another metric has the same figures.
func withBand(all []column, band, median column) []column {
	for i, m := range median.values {
		if m != "" {
			band.values[i] += " (" + m + ")"
		}
	}
	if i := slices.IndexFunc(all, func(other column) bool { return slices.Equal(other.values, band.values) }); i >= 0 {
		all[i].name += ", " + band.name
		return all
	}
	return append(all, band)
}

// gatherSparse puts the settings that only some instances have into one last column, as text.
func gatherSparse(all []column) (full []column) {
	var rest []string
	for _, col := range all {
		if col.full() {
			full = append(full, col)
			continue
		}
		if rest == nil {
			rest = make([]string, len(col.values))
		}
		for i, value := range col.values {
			if value != "" {
				rest[i] = strings.TrimPrefix(rest[i]+", "+strings.TrimSuffix(col.name+" = "+value, " = {}"), ", ")
			}
		}
	}
	if rest == nil {
		return full
	}
	return append(full, column{"", rest})
}

// gatherExpected makes one column of those of the metrics, as in "takeover and arp_move as predicted; outage at most 15s".
func gatherExpected(metrics []column) column {
	all := column{"expected", make([]string, len(metrics[0].values))}
	for i := range all.values {
		var wants []string
		of := map[string][]string{}
		for _, m := range metrics {
			if want := m.values[i]; want != "" {
				if of[want] = append(of[want], m.name); len(of[want]) == 1 {
					wants = append(wants, want)
				}
			}
		}
		all.values[i] = strings.Join(each(wants, func(want string) string { return phrase.And(of[want]) + " " + want }), "; ")
	}
	return all
}

// instanceTables lays columns out in as many tables as the width calls for. If names is set, the first one lists every instance.
func (u *UI) instanceTables(g planGroup, title string, columns []column, names bool) string {
	addresses := column{title, each(g, func(c planChange) string { return c.Address.String() })}
	var b strings.Builder
	for ; names || len(columns) > 0; names = false {
		n, width := 0, len("    ")+addresses.width()
		for ; n < len(columns) && (n == 0 || width+columns[n].width() <= planWidth); n++ {
			width += columns[n].width()
		}
		var rows [][]string
		header := append([]string{"  " + title}, each(columns[:n], func(col column) string { return col.name })...)
		if slices.ContainsFunc(columns[:n], func(col column) bool { return col.name != "" }) {
			rows = append(rows, each(header, func(name string) string { return u.out.paint(faint, printable(name)) }))
		}
		for i, address := range addresses.values {
			mark, empty := " ", !slices.ContainsFunc(columns[:n], func(col column) bool { return col.values[i] != "" })
			if names {
				mark = u.symbol(plan.Create)
			} else if empty {
				continue
			}
			rows = append(rows, append([]string{mark + " " + address}, each(columns[:n], func(col column) string {
				if col.name == "" {
					return printable(col.values[i])
				}
				return cmp.Or(printable(col.values[i]), "-")
			})...))
		}
		b.WriteString(table("  ", rows))
		columns = columns[n:]
	}
	return b.String()
}

// width includes the gap to the next column.
func (col column) width() int {
	return slices.Max(each(append([]string{col.name}, col.values...), ansi.StringWidth)) + 2
}

// instanceGaps gives each reason for a missing prediction once.
func (u *UI) instanceGaps(g planGroup) string {
	var lines []string
	for _, col := range g.columns(func(c planChange) []fact {
		return each(c.Unpredicted, func(gap planGap) fact { return fact{gap.String(), c.Address.String()} })
	}) {
		if !col.full() {
			col.name = "in " + phrase.And(slices.DeleteFunc(col.values, func(v string) bool { return v == "" })) + ", " + col.name
		}
		lines = append(lines, u.aside(col.name))
	}
	return strings.Join(lines, "")
}
