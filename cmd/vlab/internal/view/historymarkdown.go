package view

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"vlab/internal/phrase"
	"vlab/internal/trend"
	"vlab/providers"
)

// mostMarkdownBuilds keeps a long history from filling a job's summary.
const mostMarkdownBuilds = 20

// HistoryMarkdown prints the trend of each cell. For one lab, the report of every series comes first.
func (u *UI) HistoryMarkdown(h providers.History) {
	trends := shownTrends(h)
	if !h.OfBuilds {
		if u.ReportMarkdown(h.Report); len(trends) == 0 {
			return
		}
		u.out.print("\n")
	}
	u.out.print("## vlab history: " + historyHeadline(h) + "\n")
	if h.OfBuilds {
		for _, message := range h.Errors {
			u.out.print("\n> **Error:** " + markdownText(message) + "\n")
		}
	}
	for _, c := range trends {
		u.out.print(markdownTrend(c))
	}
	if n := len(h.Warnings); n > 0 {
		u.out.print(fmt.Sprintf("\n<details><summary>%s of earlier builds%s</summary>\n\n", phrase.Count(n, "problem"), theLast(n)))
		for _, message := range h.Warnings[max(n-mostMarkdownBuilds, 0):] {
			u.out.print("- **Warning:** " + markdownText(message) + "\n")
		}
		u.out.print("\n</details>\n")
	}
}

func historyHeadline(h providers.History) string {
	if len(h.Errors) > 0 {
		return "Incomplete results. " + trendHeadline(shownTrends(h))
	}
	return trendHeadline(shownTrends(h))
}

// theLast says that a list of n is cut, if it is.
func theLast(n int) string {
	if n > mostMarkdownBuilds {
		return fmt.Sprintf(": the last %d", mostMarkdownBuilds)
	}
	return ""
}

func markdownTrend(c trend.Cell) string {
	var b strings.Builder
	fmt.Fprintf(&b, "\n### %s\n\n%s as last run. %s. %s\n\n",
		markdownText(c.Address.String()), markdownVerdict(c.Verdict()), markdownText(buildSpan(c)), strings.Join(trendCaveats(c), " "))
	if len(c.Metrics) > 0 {
		b.WriteString("```text\n" + table("", sparkRows(c)) + "```\n\n" + newSparklines(c).key() + "\n\n")
	}
	for i, s := range c.Shifts {
		fmt.Fprintf(&b, "#### %s. %s\n\n%s\n\n", shiftLetter(i), markdownText(shiftTitle(c, s)), markdownText(strings.Join(shiftNotes(c, s), " ")))
		for _, m := range s.Moves {
			fmt.Fprintf(&b, "- Median of **%s**: %s\n", m.Metric.Name, markdownText(moveText(m, m.Metric.Unit.Format)))
		}
		for _, f := range changeFacts(s) {
			fmt.Fprintf(&b, "- Changed %s: %s\n", markdownText(f.Name), markdownText(f.Value))
		}
		if len(s.Changes) == 0 {
			b.WriteString("- " + noChange + "\n")
		}
		b.WriteString("\n")
	}
	var rows [][]string
	for i := max(len(c.Builds)-mostMarkdownBuilds, 0); i < len(c.Builds); i++ {
		build := c.Builds[i]
		rows = append(rows, slices.Concat(
			[]string{markdownText(pointName(build)), moment(build.Started()), markdownVerdict(build.Verdict), strconv.Itoa(build.Judged())},
			each(c.Metrics, func(m trend.Metric) string { return levelText(m.Samples[i], m.Unit.Format) })))
	}
	header := append([]string{"Build", "Started", "Verdict", "Runs"}, each(c.Metrics, func(m trend.Metric) string { return m.Name })...)
	fmt.Fprintf(&b, "<details><summary>The medians of %s%s</summary>\n\n", phrase.Count(len(c.Builds), "build"), theLast(len(c.Builds)))
	return b.String() + markdownTable(header, rows) + "\n</details>\n"
}
