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

// ReportCSV prints a row for each run. The columns are the same for every lab.
func (u *UI) ReportCSV(r providers.Report) {
	metrics := judge.Metrics()
	rows := [][]string{slices.Concat(
		[]string{"cell", "series", "verdict", "run", "environment", "started", "warmup", "void"},
		each(metrics, metricName), []string{"missing", "fault", "images", "disagreement", "findings", "left_out"})}
	for _, c := range r.Cells {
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
				numbers,
				each([]string{
					strings.Join(missingReasons(run, metrics), "; "), c.Series.Fault, strings.Join(images, " "), disagreement,
					strings.Join(each(run.Findings, func(f record.Finding) string { return f.Text }), "; "), c.LeftOut(),
				}, csvText)))
		}
	}
	_ = csv.NewWriter(u.out).WriteAll(rows) // the stream keeps the error
}

// csvText keeps a spreadsheet from running text as a formula.
func csvText(text string) string {
	text = printable(text)
	if start := strings.TrimLeft(text, " \t\n"); strings.IndexAny(start, "=+-@") == 0 {
		return "'" + text
	}
	return text
}
