package view

// This file has the words that all formats of a report share. None of them is escaped yet.

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"

	"vlab/internal/phrase"
	"vlab/providers"
	"vlab/schema"
)

// noValue stands where a metric has no number.
const noValue = "-"

// RunCommand returns the command line that shows a run of a cell or series.
func RunCommand(name string, number int) string {
	return fmt.Sprintf("vlab report -run=%d %s", number, shellescape.Quote(name))
}

// fact is one of the circumstances of a result.
type fact struct {
	Name, Value string
}

func factsOf(c providers.Cell) []fact {
	s := c.Series
	return slices.Concat(
		[]fact{{"fault", s.Fault + " on " + phrase.And(each(s.Environments, schema.Addr.String))}},
		imagesOf(c),
		[]fact{{"series", s.ID + ", started " + moment(s.Started)}})
}

func imagesOf(c providers.Cell) (facts []fact) {
	for _, image := range c.Series.Images {
		facts = append(facts, fact{image.Role + " image", image.Source})
	}
	return facts
}

func moment(t time.Time) string { return t.UTC().Format("2006-01-02 15:04 UTC") }

// headline counts the verdicts, the worst first: "1 cell fails and 2 hold".
func headline(r providers.Report) string {
	var parts []string
	for _, v := range []struct {
		verdict   providers.Verdict
		one, many string
	}{
		{providers.Fails, "fails", "fail"}, {providers.Inconclusive, "is inconclusive", "are inconclusive"},
		{providers.Holds, "holds", "hold"}, {providers.Measured, "is measured", "are measured"},
	} {
		n := len(slices.DeleteFunc(slices.Clone(r.Cells), func(c providers.Cell) bool { return c.Verdict != v.verdict }))
		subject, verb := fmt.Sprint(n), v.many
		if parts == nil {
			subject = phrase.Count(n, "cell")
		}
		if n == 1 {
			verb = v.one
		}
		if n > 0 {
			parts = append(parts, subject+" "+verb)
		}
	}
	if len(r.Errors) > 0 {
		return strings.TrimSuffix("Incomplete results: "+phrase.And(parts), ": ")
	}
	return cmp.Or(phrase.And(parts), "No cell had to run")
}

// why explains a cell's verdict in one line.
func why(c providers.Cell) string {
	var reasons []string
	if c.RunsVerdict == c.Verdict && c.Reason != "" {
		reasons = append(reasons, c.Reason)
	}
	for _, e := range c.Expectations {
		if e.Verdict == c.Verdict && e.Reason != c.Reason {
			reasons = append(reasons, e.Metric+": "+e.Reason)
		}
	}
	return cmp.Or(strings.Join(reasons, "; "), "nothing is expected")
}

// culprit returns the index of the first run that fails the cell, or -1.
func culprit(c providers.Cell) int {
	for i, run := range c.Runs {
		if run.Unrecovered != "" || slices.ContainsFunc(c.Metrics(), func(m providers.Metric) bool { return misses(c, m, i) }) {
			return i
		}
	}
	return -1
}

// misses reports whether the i-th run breaks what is expected of a metric.
func misses(c providers.Cell, m providers.Metric, i int) bool {
	return slices.ContainsFunc(c.Expectations, func(e providers.Expectation) bool {
		return e.Metric == m.Name && slices.Contains(e.BrokenBy, i)
	})
}

// remarks has what a run's numbers do not say.
func remarks(c providers.Cell, run providers.Run) string {
	var notes []string
	if len(c.Series.Environments) > 1 {
		notes = append(notes, run.Environment)
	}
	if run.Warmup {
		notes = append(notes, "warm-up")
	}
	if run.Void != "" {
		return strings.Join(append(notes, "void: "+run.Void), "; ")
	}
	if run.Record != nil && run.Record.Unsettled != "" && run.Unrecovered == "" {
		notes = append(notes, "after the heal, "+run.Record.Unsettled)
	}
	return strings.Join(append(notes, missingReasons(run)...), "; ")
}

func missingReasons(run providers.Run) (reasons []string) {
	for _, m := range providers.Metrics() {
		if reason := run.Metrics[m.Name].Missing; reason != "" && !slices.Contains(reasons, reason) {
			reasons = append(reasons, reason)
		}
	}
	return reasons
}

// metricsOf returns the metrics that any of the cells has.
func metricsOf(cells []providers.Cell) []providers.Metric {
	names := each(slices.Concat(each(cells, providers.Cell.Main)...), metricName)
	return slices.DeleteFunc(providers.Metrics(), func(m providers.Metric) bool { return !slices.Contains(names, m.Name) })
}

func metricName(m providers.Metric) string { return m.Name }

func numberOf(run providers.Run, m providers.Metric) (x float64, ok bool) {
	v, ok := run.Metrics[m.Name]
	return v.Number, ok && v.Missing == ""
}

func valueText(run providers.Run, m providers.Metric) string {
	if x, ok := numberOf(run, m); ok {
		return m.Unit.Format(x)
	}
	return noValue
}

func medianText(c providers.Cell, m providers.Metric) string {
	if median, ok := c.Median(m.Name); ok {
		return m.Unit.Format(median)
	}
	return noValue
}

// rangeText spans the judged runs.
func rangeText(c providers.Cell, m providers.Metric) string {
	values, missing := c.Sample(m.Name)
	var parts []string
	if len(values) > 0 {
		parts = append(parts, strings.Join(slices.Compact([]string{m.Unit.Format(values[0]), m.Unit.Format(values[len(values)-1])}), " to "))
	}
	if missing > 0 {
		parts = append(parts, "no value in "+phrase.Count(missing, "run"))
	}
	return cmp.Or(strings.Join(parts, ", "), noValue)
}

func predictedText(c providers.Cell, m providers.Metric) string {
	if band, ok := c.Series.Predictions[m.Name]; ok {
		return m.Unit.Exact(band.Low) + " to " + m.Unit.Exact(band.High)
	}
	return ""
}

func expectationOf(c providers.Cell, m providers.Metric) providers.Expectation {
	if i := slices.IndexFunc(c.Expectations, func(e providers.Expectation) bool { return e.Metric == m.Name }); i >= 0 {
		return c.Expectations[i]
	}
	return providers.Expectation{}
}
