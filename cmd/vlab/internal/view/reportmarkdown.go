package view

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"vlab/internal/explain"
	"vlab/internal/judge"
	"vlab/internal/phrase"
	"vlab/providers"
)

// mostMarkdownRuns keeps a long series from filling a comment, whose length forges limit.
const mostMarkdownRuns = 30

// ReportMarkdown prints the verdicts as a table, and below it a section for each search and each cell.
func (u *UI) ReportMarkdown(r providers.Report) {
	u.out.print("## vlab: " + headline(r) + "\n\n")
	for _, message := range r.Errors {
		u.out.print("> **Error:** " + markdownText(message) + "\n\n")
	}
	if len(r.Cells) > 0 {
		u.out.print(markdownVerdicts(r))
	}
	for _, s := range searchesOf(r) {
		u.out.print(s.markdown())
	}
	for _, c := range r.Cells {
		u.out.print(markdownCell(c))
	}
}

func markdownVerdicts(r providers.Report) string {
	metrics := metricsOf(r.Cells)
	return markdownTable(slices.Concat([]string{"Verdict", "Cell", "Runs"}, each(metrics, metricName)),
		each(r.Cells, func(c judge.Cell) []string {
			return slices.Concat(
				[]string{markdownVerdict(c.Verdict), markdownText(c.Series.Address.String()), strconv.Itoa(c.Judged())},
				each(metrics, func(m judge.Metric) string { return estimateText(c, m) }))
		})) + "\nThe numbers are medians, with their 95% intervals where there are runs enough.\n" + markdownRankings(r.Cells)
}

func markdownFacts(facts []fact) string {
	return strings.Join(each(facts, func(f fact) string {
		if f.Name == "" { // it goes on from the one before
			return markdownParagraph("  - ", f.Value)
		}
		return fmt.Sprintf("- **%s:** %s\n", markdownText(f.Name), markdownText(f.Value))
	}), "")
}

func markdownVerdict(v judge.Verdict) string {
	signs := map[judge.Verdict]string{judge.Measured: "📏", judge.Holds: "✅", judge.Inconclusive: "⚠️", judge.Fails: "❌"}
	if v == "" {
		return ""
	}
	return signs[v] + " " + string(v)
}

func markdownCell(c judge.Cell) string {
	var b strings.Builder
	fmt.Fprintf(&b, "\n### %s\n\n%s (%s)\n\n", markdownText(c.Series.Address.String()), markdownVerdict(c.Verdict), markdownText(why(c)))
	b.WriteString(markdownStages(c))
	if len(c.Runs) > 0 {
		header := []string{"Metric", "Median", "95% interval", "Runs", "Predicted", "Expected", "Verdict"}
		b.WriteString(markdownTable(header, each(c.Notable(), func(m judge.Metric) []string {
			e := expectationOf(c, m)
			return []string{m.Name, medianText(c, m), intervalText(c, m), rangeText(c, m), predictedText(c, m), markdownText(e.Wanted), markdownVerdict(e.Verdict)}
		})) + "\n" + markdownGroups(c))
	}
	b.WriteString(markdownFacts(factsOf(c)))
	if len(c.Runs) == 0 {
		return b.String()
	}
	odd := explain.Oddities(c)
	b.WriteString(oddMarkdown(odd))
	var rows [][]string
	metrics := c.Main()
	for i, run := range c.Runs[:min(len(c.Runs), mostMarkdownRuns)] {
		rows = append(rows, slices.Concat([]string{strconv.Itoa(i + 1)}, each(metrics, func(m judge.Metric) string {
			if misses(c, m, i) {
				return "**" + valueText(run, m) + "** ❌"
			}
			return valueText(run, m)
		}), []string{markdownText(markedRemarks(c, i, odd))}))
	}
	fmt.Fprintf(&b, "\n<details><summary>%s</summary>\n\n", phrase.Count(len(c.Runs), "run"))
	b.WriteString(markdownTable(slices.Concat([]string{"Run"}, each(metrics, metricName), []string{"Notes"}), rows))
	if more := len(c.Runs) - len(rows); more > 0 {
		fmt.Fprintf(&b, "\n`vlab report -csv` has the other %d.\n", more)
	}
	return b.String() + "\n</details>\n"
}
