package view

import (
	"bufio"
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"vlab/internal/judge"
	"vlab/internal/record"
	"vlab/internal/timeline"
	"vlab/providers"
)

var (
	//go:embed html.tmpl
	pageTemplate string
	//go:embed html.css
	pageStyle string
)

// htmlPage is what the template sees. Timelines are read one by one as it comes to them.
type htmlPage struct {
	Style    template.CSS
	Headline string
	// Tone is a verdict, which gives the page its colour.
	Tone   judge.Verdict
	Errors []string
	Cells  []htmlCell

	Rankings    []rankingTable
	RankingNote string
}

type htmlCell struct {
	ID, Address, Why string
	Verdict          judge.Verdict
	Judged           int
	Facts            []fact
	Settings         []htmlSettings
	Plots            []dotPlot
	// Others has the medians of the metrics without a plot.
	Others []fact
	// Groups sets several groups of clients side by side, in the GroupMetrics.
	Groups       []groupRow
	GroupMetrics []judge.Metric
	// Named, Held and Retries are set if some group is such, so that the timelines have more to show.
	Named, Held, Retries bool
	// Columns names the values beside each run.
	Columns []string
	Runs    []htmlRun
	// Time is shared by the runs' strips, so that they can be compared by eye.
	Time axis
}

type htmlSettings struct {
	Address string
	Values  []fact
}

type htmlRun struct {
	ID, Remarks  string
	Number       int
	Judged, Open bool
	Values       []htmlValue

	cell judge.Cell
	time axis
	// entries is the run's share of the page's lines.
	entries int
}

type htmlValue struct {
	Metric, Text string
	Missed       bool
}

// ReportHTML prints one page that needs no script and no other file.
func (u *UI) ReportHTML(r providers.Report) {
	page := htmlPage{Style: template.CSS(pageStyle), Headline: headline(r), Tone: r.Verdict(), Errors: r.Errors}
	page.Rankings, page.RankingNote = rankingTables(r.Cells), rankingNote
	if len(r.Errors) > 0 {
		page.Tone = judge.Fails
	}
	runs := 0
	for _, c := range r.Cells {
		runs += len(c.Runs)
	}
	for i, c := range r.Cells {
		page.Cells = append(page.Cells, cellToHTML(fmt.Sprintf("cell-%d", i+1), c, pageEntries/max(runs, 1)))
	}
	out := bufio.NewWriter(u.out)
	parsed := template.Must(template.New("").Funcs(template.FuncMap{"unbroken": unbroken}).Parse(pageTemplate))
	if err := cmp.Or(parsed.Execute(out, page), out.Flush()); err != nil {
		u.out.fail(err)
	}
}

// unbroken splits a metric's name where a narrow column may break it.
func unbroken(name string) (parts []string) {
	const fits = 12
	for part := range strings.SplitAfterSeq(name, ".") {
		if len(part) > fits {
			parts = append(parts, strings.SplitAfter(part, "_")...)
		} else {
			parts = append(parts, part)
		}
	}
	return parts
}

// The lines of events and logs on a page, which its runs share, and in a run that opens with the page.
const pageEntries, runEntries = 20_000, 1000

func cellToHTML(id string, c judge.Cell, entries int) htmlCell {
	out := htmlCell{
		ID: id, Address: c.Series.Address.String(), Why: why(c), Verdict: c.Verdict, Judged: c.Judged(),
		Facts: factsOf(c), Settings: inputsToHTML(c), Plots: dotPlots(id, c), GroupMetrics: c.ByGroup(),
	}
	out.Groups = groupRows(c, out.GroupMetrics)
	for _, g := range c.Groups() {
		out.Named, out.Held, out.Retries = out.Named || g.Name != "", out.Held || g.Held, out.Retries || g.Retries > 0
	}
	for _, m := range c.Notable() {
		if !slices.ContainsFunc(out.Plots, func(p dotPlot) bool { return p.Name == m.Name }) {
			out.Others = append(out.Others, fact{m.Name, estimateText(c, m)})
		}
	}
	var start, end time.Duration
	for _, run := range c.Runs {
		window := timeline.WindowOf(run.Record)
		start, end = min(start, window.Start), max(end, window.End)
	}
	out.Time = timeAxis(start, end)
	metrics, shown := besideRuns(c), telling(c)
	out.Columns = each(metrics, metricName)
	for i, run := range c.Runs {
		r := htmlRun{
			ID: runID(id, i), Number: i + 1, Remarks: printable(remarks(c, run)), Judged: run.Judged(), Open: i == shown,
			cell: c, time: out.Time, entries: min(entries, runEntries),
			Values: each(metrics, func(m judge.Metric) htmlValue { return htmlValue{m.Name, valueText(run, m), misses(c, m, i)} }),
		}
		if r.Open {
			r.entries = runEntries
		}
		out.Runs = append(out.Runs, r)
	}
	return out
}

// besideRuns returns the main metrics that a run's row has room for. A cell with plain clients has room for all.
func besideRuns(c judge.Cell) []judge.Metric {
	const room = 6
	metrics := c.Main()
	if !slices.ContainsFunc(c.Groups(), func(g record.Group) bool { return g.Name != "" || g.Held || g.Retries > 0 }) {
		return metrics
	}
	for _, spare := range []string{"retries", "network_failures", "arp_move", "endpoint_removal", "double_claim", "unclaimed", "newcomer_outage", "takeover"} {
		if len(metrics) > room {
			metrics = slices.DeleteFunc(metrics, func(m judge.Metric) bool { return m.Name == spare && expectationOf(c, m).Verdict == "" })
		}
	}
	return metrics
}

func runID(cellID string, i int) string { return fmt.Sprintf("%s-run-%d", cellID, i+1) }

// telling returns the index of the run to look at first: one that fails the cell, or else a typical one.
func telling(c judge.Cell) int {
	best, nearest := culprit(c), math.Inf(1)
	if best >= 0 || len(c.Runs) == 0 {
		return best
	}
	m := c.Main()[0]
	median, _ := c.Median(m.Name)
	for i, run := range c.Runs {
		if x, _ := numberOf(run, m); run.Judged() && math.Abs(x-median) < nearest {
			best, nearest = i, math.Abs(x-median)
		}
	}
	return max(best, 0)
}

func inputsToHTML(c judge.Cell) (all []htmlSettings) {
	for _, addr := range slices.Sorted(maps.Keys(c.Series.Inputs)) {
		values := c.Series.Inputs[addr]
		all = append(all, htmlSettings{addr, each(slices.Sorted(maps.Keys(values)), func(path string) fact { return fact{path, values[path]} })})
	}
	return all
}
