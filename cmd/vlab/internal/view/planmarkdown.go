package view

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"vlab/internal/phrase"
	"vlab/internal/record"
	"vlab/schema"
)

// planCommentSize is in bytes, and leaves room below GitHub's 65,536 characters for a line or two
// that a workflow adds.
const planCommentSize = 64_000

// longestDetail is in characters, for a cell of a table that holds sentences.
const longestDetail = 1000

// planTable is one part of a comment. Its cells are Markdown already.
type planTable struct {
	title  string
	folded bool
	header []string
	rows   [][]string
}

// PlanMarkdown prints a plan as a comment on a pull request.
func (u *UI) PlanMarkdown(p Plan) {
	head := "### vlab plan\n\n"
	tables := []planTable{p.warningTable()}
	if p.Empty() {
		head += "**No changes.** " + planText(p.whyEmpty()) + "\n"
	} else {
		head += strings.Join(strings.Fields("**"+p.summary()+"** "+planText(p.limits())+" "+p.leftOut()), " ") + "\n"
		tables = slices.Concat(tables, []planTable{p.cellTable()}, p.searchTables(), []planTable{p.changeTable(), p.gapTable(), p.settingsTable(), p.stepTable()})
	}

	// The tables are in order of importance, and each may take two thirds of the room that is left.
	room := planCommentSize - len(head)
	for _, t := range tables {
		room -= len(t.markdown(0)) // its title, its header and the note on what was cut
	}
	whole := head + strings.Join(each(tables, func(t planTable) string { return t.markdown(len(t.rows)) }), "")
	if len(whole) <= planCommentSize {
		u.out.print(whole)
		return
	}
	u.out.print(head)
	for _, t := range tables {
		rows, size := t.fit(room * 2 / 3)
		room -= size
		u.out.print(t.markdown(rows))
	}
}

// planText shortens a value that would crowd out the rest.
func planText(text string) string {
	const longest = 300
	return markdownText(shortened(text, longest))
}

func shortened(text string, longest int) string {
	if runes := []rune(text); len(runes) > longest {
		return fmt.Sprintf("%s… (%d more characters)", string(runes[:longest]), len(runes)-longest)
	}
	return text
}

// fit returns how many rows fit in that many bytes, and how many they take.
func (t planTable) fit(room int) (rows, size int) {
	for _, row := range t.rows {
		line := len(strings.Join(row, " | ")) + len("|  |\n")
		if size+line > room {
			break
		}
		rows, size = rows+1, size+line
	}
	return rows, size
}

func (t planTable) markdown(rows int) string {
	if len(t.rows) == 0 {
		return ""
	}
	body := markdownTable(t.header, t.rows[:rows])
	if cut := len(t.rows) - rows; cut > 0 {
		body += fmt.Sprintf("\n*Cut to fit a comment: %s more. Without -markdown, vlab plan -verbose shows all.*\n", phrase.Count(cut, "row"))
	}
	if t.folded {
		return "\n<details><summary>" + t.title + "</summary>\n\n" + body + "\n</details>\n"
	}
	return "\n#### " + t.title + "\n\n" + body
}

func (p Plan) cellTable() planTable {
	t := planTable{title: "Cells", header: []string{"Cell", "Why", "Metric", "Predicted", "Median", "Expected"}}
	cells := map[schema.Addr]bool{}
	for _, addr := range p.Cells {
		cells[addr] = true
	}
	measured := slices.ContainsFunc(p.Changes, func(c planChange) bool {
		return slices.ContainsFunc(c.Forecasts, func(f planForecast) bool { return f.Measured != "" })
	})
	if measured {
		t.header = append(t.header, "Last measured")
	}
	for _, c := range p.Changes {
		if !cells[c.Address] || c.Teardown {
			continue
		}
		name, why, forecasts := planText(c.Address.String()), planText(c.why()), c.compactForecasts()
		if c.fresh() {
			why = "new"
		}
		if len(forecasts) == 0 {
			forecasts = []planForecast{{}}
		}
		for _, f := range forecasts {
			row := []string{name, why, planMetric(f.Metric), arrows(f.movement()), arrows(f.medianMovement()), planText(f.expectation()), f.Measured}
			t.rows, name, why = append(t.rows, row[:len(t.header)]), "", ""
		}
	}
	return t
}

// planMetric escapes the group's name, which is the user's.
func planMetric(name string) string {
	group, plain := record.Unqualify(name)
	return record.Qualify(planText(group), plain)
}

// gapTable has one row for all the cells that lack the same bands for the same reason.
func (p Plan) gapTable() planTable {
	const named = 3
	var (
		order [][2]string
		cells = map[[2]string][]string{}
	)
	for _, c := range p.Changes {
		for _, g := range c.Unpredicted {
			gap := [2]string{phrase.And(each(g.Metrics, planMetric)), planText(g.Reason)}
			if cells[gap] == nil {
				order = append(order, gap)
			}
			cells[gap] = append(cells[gap], planText(c.Address.String()))
		}
	}
	return planTable{
		title: "No prediction", folded: true, header: []string{"For", "Why", "In"},
		rows: each(order, func(gap [2]string) []string {
			in := cells[gap]
			if len(in) > named+1 {
				in = append(in[:named], phrase.Count(len(in)-named, "more cell"))
			}
			return []string{gap[0], gap[1], phrase.And(in)}
		}),
	}
}

func arrows(movement string) string {
	if before, after, moved := strings.Cut(movement, " -> "); moved {
		return before + " → **" + after + "**"
	}
	return movement
}

func (p Plan) changeTable() planTable {
	t := planTable{title: "Changes", header: []string{"Address", "Action", "What", "Before", "After"}}
	side := func(text *string) string { return planText(orNone(text)) }
	for _, c := range p.Changes {
		if c.Teardown {
			continue
		}
		name, action := planText(c.Address.String()), string(c.Action)
		for _, row := range c.changeRows(p.Verbose) {
			t.rows, name, action = append(t.rows, append([]string{name, action}, row...)), "", ""
		}
	}
	for _, o := range p.Outputs {
		t.rows = append(t.rows, []string{planText("output." + o.Name), string(o.action()), "", side(o.Old), side(o.New)})
	}
	return t
}

// changeRows has what changes, before and after. The two sides of an override are no before and after, so they share a cell.
func (c planChange) changeRows(verbose bool) (rows [][]string) {
	if c.fresh() || !slices.ContainsFunc(c.Differences, func(d planDifference) bool { return d.Status == "" }) {
		rows = append(rows, []string{planText(c.Reason), "", ""})
	}
	if c.fresh() {
		return rows
	}
	for _, d := range c.settings(verbose) {
		if d.Status != "" || d.Old == nil && d.New == nil {
			rows = append(rows, []string{planText(d.Path), "", planText(c.worded(d))})
		} else {
			rows = append(rows, []string{planText(d.Path), planText(orNone(d.Old)), strings.TrimSpace(planText(orNone(d.New)) + " " + markdownText(c.remark(d)))})
		}
	}
	if same := c.asBefore(verbose); same != "" {
		rows = append(rows, []string{same, "", "as before"})
	}
	return rows
}

func (p Plan) settingsTable() planTable {
	t := planTable{title: "Settings of what is new", folded: true, header: []string{"Address", "Setting", "Value"}}
	add := func(name string, settings []fact) {
		for _, f := range settings {
			t.rows, name = append(t.rows, []string{planText(name), planText(f.Name), planText(f.Value)}), ""
		}
	}
	for _, g := range p.groups() {
		if !g[0].fresh() {
			continue
		}
		shared, differing := g.settings(p.Verbose)
		if len(g) == 1 {
			add(g[0].Address.String(), shared)
			continue
		}
		add(fmt.Sprintf("%s (all %d)", g[0].Address.Block(), len(g)), shared)
		for i, c := range g {
			own := each(differing, func(col column) fact { return fact{col.name, col.values[i]} })
			add(c.Address.String(), slices.DeleteFunc(own, func(f fact) bool { return f.Value == "" }))
		}
	}
	return t
}

func (p Plan) stepTable() planTable {
	return planTable{
		title: phrase.Count(len(p.Steps), "step"), folded: true, header: []string{"No.", "Step", "About", "After"},
		rows: each(p.numberedSteps(), func(s numberedStep) []string {
			return []string{strconv.Itoa(s.number), planText(s.Title), aboutSeconds(s.Estimate), planText(s.waits())}
		}),
	}
}
