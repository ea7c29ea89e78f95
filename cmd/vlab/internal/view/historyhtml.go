package view

import (
	_ "embed"
	"fmt"
	"html/template"
	"slices"
	"strconv"
	"strings"

	"vlab/internal/judge"
	"vlab/internal/trend"
	"vlab/providers"
)

var (
	//go:embed historyhtml.tmpl
	trendTemplate string
	//go:embed historyhtml.css
	trendStyle string
)

// trendSection is what the template sees.
type trendSection struct {
	// Headline is empty if the page's own says it. Then the cells below the section are the newest series.
	Headline string
	Warnings []string
	Cells    []htmlTrend
}

type htmlTrend struct {
	ID, Address, Span string
	Verdict           judge.Verdict
	Caveats           []string
	Shifts            []htmlShift
	Plots             []trendPlot
	// Builds has a row for each, from new to old.
	Builds []htmlBuild
}

type htmlShift struct {
	Letter, Title, Notes, NoChange string
	Tone                           judge.Verdict
	Moves, Changes                 []fact
}

type htmlBuild struct {
	Name, Started, Series, Runs string
	Verdict                     judge.Verdict
	Medians                     []string
}

// HistoryHTML prints the report's page with the trends at its top.
func (u *UI) HistoryHTML(h providers.History) {
	page, trends := newPage(detailed(h)), shownTrends(h)
	section := trendSection{Headline: trendHeadline(trends), Warnings: each(h.Warnings, printable)}
	for i, c := range trends {
		section.Cells = append(section.Cells, trendToHTML(fmt.Sprintf("trend-%d", i+1), c))
	}
	if h.OfBuilds {
		page.Headline, page.Tone, section.Headline = historyHeadline(h), historyTone(h), ""
	}
	if h.OfBuilds || len(trends) > 0 {
		var b strings.Builder
		// The report's template lends its parts.
		if err := template.Must(parsePage().Parse(trendTemplate)).ExecuteTemplate(&b, "trends", section); err != nil {
			u.out.fail(err)
			return
		}
		page.Trends, page.Style = template.HTML(b.String()), page.Style+template.CSS(trendStyle)
	}
	u.printPage(page)
}

// historyTone is that of the worst among the cells' last shifts and bad verdicts.
func historyTone(h providers.History) judge.Verdict {
	tone := judge.Measured
	for _, c := range h.Trends {
		if c.Verdict() != judge.Holds {
			tone = tone.Worse(c.Verdict())
		}
		if len(c.Shifts) > 0 {
			tone = tone.Worse(shiftTone(c.Shifts[len(c.Shifts)-1]))
		}
	}
	if len(h.Errors) > 0 {
		return judge.Fails
	}
	return tone
}

func trendToHTML(id string, c trend.Cell) htmlTrend {
	out := htmlTrend{ID: id, Address: c.Address.String(), Span: buildSpan(c), Verdict: c.Verdict(), Caveats: trendCaveats(c), Plots: trendPlots(c)}
	for i, s := range c.Shifts {
		shift := htmlShift{
			Letter: shiftLetter(i), Title: shiftTitle(c, s), Notes: strings.Join(shiftNotes(c, s), " "), Tone: shiftTone(s), Changes: changeFacts(s),
			Moves: each(s.Moves, func(m trend.Move) fact { return fact{m.Metric.Name, moveText(m, scaleOf(m.Metric).format)} }),
		}
		if len(s.Changes) == 0 {
			shift.NoChange = noChange
		}
		out.Shifts = append(out.Shifts, shift)
	}
	for i, b := range slices.Backward(c.Builds) {
		out.Builds = append(out.Builds, htmlBuild{
			pointName(b), moment(b.Started()), printable(b.Series.ID), strconv.Itoa(b.Judged()), b.Verdict,
			each(c.Metrics, func(m trend.Metric) string { return levelText(m.Samples[i], scaleOf(m.Metric).format) }),
		})
	}
	return out
}
