package view

import (
	"time"

	"vlab/internal/explain"
	"vlab/internal/judge"
	"vlab/internal/timeline"
)

// htmlRun is a run's row, which opens to its stages and its timeline.
type htmlRun struct {
	ID, Remarks, Sentence        string
	Number                       int
	Judged, Typical, Fails, Open bool
	Bar                          stageBar
	Values                       []htmlValue
	Oddities                     []explain.Oddity

	cell   judge.Cell
	outage explain.Outage
	// clock is the axis of the timeline, which the cell's runs share.
	clock axis
	// entries is the run's share of the page's lines.
	entries int
}

type htmlValue struct {
	Metric, Text string
	Missed       bool
}

// The lines of events and logs on a page, which its runs share, and in a run that opens with the page.
const pageEntries, runEntries = 20_000, 1000

func (x explainedCell) runs(entries int) []htmlRun {
	var start, end time.Duration
	for _, run := range x.Runs {
		window := timeline.WindowOf(run.Record)
		start, end = min(start, window.Start), max(end, window.End)
	}
	clock, metrics, all, open := timeAxis(start, end), x.Main(), x.Metrics(), culprit(x.Cell)
	if open < 0 {
		open = max(x.typical, 0)
	}
	runs := make([]htmlRun, len(x.Runs))
	for i, run := range x.Runs {
		r := htmlRun{
			ID: x.runID(i), Number: i + 1, Remarks: printable(remarks(x.Cell, run)), Bar: stacked(x.outages[i], x.time),
			Judged: run.Judged(), Typical: i == x.typical, Fails: run.Broken() != "", Open: i == open, Oddities: each(x.oddities[i], printableOddity),
			cell: x.Cell, outage: x.outages[i], clock: clock, entries: min(entries, runEntries),
		}
		for _, m := range all {
			r.Fails = r.Fails || misses(x.Cell, m, i)
		}
		if run.Void == "" {
			r.Sentence = printable(x.outages[i].Sentence())
			r.Values = each(metrics, func(m judge.Metric) htmlValue { return htmlValue{m.Name, scaledText(run, m), misses(x.Cell, m, i)} })
		}
		if r.Open {
			r.entries = runEntries
		}
		runs[i] = r
	}
	return runs
}

func scaledText(run judge.Run, m judge.Metric) string {
	if x, ok := numberOf(run, m); ok {
		return scaleOf(m).format(x)
	}
	return noValue
}

func printableOddity(o explain.Oddity) explain.Oddity {
	o.Text, o.Evidence = printable(o.Text), each(o.Evidence, printable)
	return o
}
