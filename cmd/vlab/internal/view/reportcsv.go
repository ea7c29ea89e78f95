package view

import (
	"encoding/csv"
	"slices"
	"strconv"
	"strings"
	"time"

	"vlab/internal/judge"
	"vlab/internal/record"
	"vlab/providers"
)

// csvMetrics returns the metrics that have a column for every lab, and the others that some cell has. Those come last, so
// that no column moves.
func csvMetrics(cells []judge.Cell) (fixed, extra []judge.Metric) {
	optional := []string{"network_outage", "connection_stall", "connections_broken", "network_failures", "retries", "repairs", "failed_standbys"}
	measured := each(slices.Concat(each(cells, judge.Cell.Metrics)...), metricName)
	for _, m := range judge.Metrics(judge.GroupsOf(cells...)...) {
		switch {
		case m.Group == "" && !slices.Contains(optional, m.Name):
			fixed = append(fixed, m)
		case slices.Contains(measured, m.Name):
			extra = append(extra, m)
		}
	}
	return fixed, extra
}

// ReportCSV prints a row for each run. With searches, the runs of their trials follow, and two more columns say whose they are.
func (u *UI) ReportCSV(r providers.Report) {
	cells, notes := slices.Clone(r.Cells), slices.Repeat([][]string{{"", ""}}, len(r.Cells))
	for _, t := range r.Tunes {
		for _, c := range t.Candidates[:t.Tried] {
			for _, trial := range c.Trials {
				cells, notes = append(cells, trial.Cell), append(notes, []string{t.Series.Address.String(), c.Title})
			}
		}
	}
	for _, h := range r.Hunts {
		for _, trial := range h.Played {
			cells, notes = append(cells, trial.Cell), append(notes, []string{h.Series.Address.String(), string(trial.Purpose)})
		}
	}
	rows := csvRows(cells)
	if len(r.Tunes)+len(r.Hunts) > 0 {
		more := [][]string{{"search", "trial"}}
		for i, c := range cells {
			more = append(more, slices.Repeat([][]string{each(notes[i], csvText)}, len(c.Runs))...)
		}
		for i := range rows {
			rows[i] = append(rows[i], more[i]...)
		}
	}
	_ = csv.NewWriter(u.out).WriteAll(rows) // the stream keeps the error
}

// csvRows returns the header, and then the runs in order.
func csvRows(cells []judge.Cell) [][]string {
	fixed, extra := csvMetrics(cells)
	metrics := slices.Concat(fixed, extra)
	rows := [][]string{slices.Concat(
		[]string{"cell", "series", "verdict", "run", "environment", "started", "warmup", "void"},
		each(fixed, metricName), []string{"missing", "fault", "images", "disagreement", "findings", "left_out"}, each(extra, metricName))}
	for _, c := range cells {
		var images []string
		for _, image := range c.Series.Images {
			images = append(images, image.Role+"="+image.Source)
		}
		disagreement := strings.Join(each(disagreementsOf(c), func(f fact) string { return f.Value }), "; ")
		for i, run := range c.Runs {
			numbers := each(metrics, func(m judge.Metric) string {
				if x, ok := numberOf(run, m); ok {
					return strconv.FormatFloat(x, 'f', -1, 64)
				}
				return ""
			})
			rows = append(rows, slices.Concat(
				each([]string{
					c.Series.Address.String(), c.Series.ID, string(c.Verdict), strconv.Itoa(i + 1), run.Environment,
					run.Record.Started.UTC().Format(time.RFC3339), strconv.FormatBool(run.Warmup), run.Void,
				}, csvText),
				numbers[:len(fixed)],
				each([]string{
					strings.Join(missingReasons(run, metrics), "; "), c.Series.Fault, strings.Join(images, " "), disagreement,
					strings.Join(each(run.Findings, func(f record.Finding) string { return f.Text }), "; "), c.LeftOut(),
				}, csvText),
				numbers[len(fixed):]))
		}
	}
	return rows
}

// csvText keeps a spreadsheet from running text as a formula.
func csvText(text string) string {
	text = printable(text)
	if start := strings.TrimLeft(text, " \t\n"); strings.IndexAny(start, "=+-@") == 0 {
		return "'" + text
	}
	return text
}
