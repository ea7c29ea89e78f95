package view

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"vlab/internal/judge"
	"vlab/internal/timeline"
)

// Timeline prints one run of a cell, a line for each thing that happened.
func (u *UI) Timeline(c judge.Cell, number int, t *timeline.Timeline, verbose bool) {
	run := c.Runs[number-1]
	title := fmt.Sprintf("%s  run %d of %d", u.out.paint(bold, c.Series.Address.String()), number, len(c.Runs))
	if notes := remarks(c, run); notes != "" {
		title += "  " + printable(notes)
	}
	facts := append(factsOf(c), runFacts(run)...)
	if run.Void == "" {
		values := each(c.Notable(), func(m judge.Metric) string { return m.Name + " " + valueText(run, m) })
		facts = slices.Concat(facts, inLines("metrics", values), groupFacts(c, run))
	}
	u.out.print(title + "\n" + factTable(facts) + "\n")
	if len(t.Entries) == 0 {
		u.out.print("Nothing was recorded.\n")
		return
	}
	if !t.Faulted {
		u.out.print("There was no fault, so times count from the start of the run.\n\n")
	}
	u.out.print(table("", each(t.Entries, func(e timeline.Entry) []string {
		row := []string{fmt.Sprintf("%9s", offset(e.At)), string(e.Kind), flat(e.From), flat(e.Text)}
		switch e.Kind {
		case timeline.Mark:
			return each(row, func(text string) string { return u.out.paint(bold, text) })
		case timeline.Log:
			return each(row, func(text string) string { return u.out.paint(faint, text) })
		case timeline.Failure, timeline.Double, timeline.Unclaimed, timeline.Broken:
			row[1] = u.out.paint(red, row[1])
		case timeline.Retried, timeline.Stall:
			row[1] = u.out.paint(yellow, row[1])
		case timeline.Success:
			row[1] = u.out.paint(green, row[1])
		}
		return row
	})))
	if t.Omitted > 0 {
		u.out.print(fmt.Sprintf("\n%d more entries are only in the record, in %s.\n", t.Omitted, printable(string(c.Dir))))
	}
}

func runFacts(run judge.Run) []fact {
	r := run.Record
	text := fmt.Sprintf("%s, started %s", r.Name, moment(r.Started))
	if r.HostCPUs > 0 {
		text += fmt.Sprintf(", at a load of %.1f on %d CPUs", r.HostLoad, r.HostCPUs)
	}
	facts := []fact{{"record", text}}
	if r.RestWait+r.QuietWait > 0 {
		facts = append(facts, fact{"waits", fmt.Sprintf("%.1fs for rest, and %.1fs for a quiet host, which was then %.0f%% busy",
			r.RestWait.Seconds(), r.QuietWait.Seconds(), 100*r.HostBusy)})
	}
	return facts
}

// offset writes a time from the fault.
func offset(d time.Duration) string { return fmt.Sprintf("%+.3fs", d.Seconds()) }

// flat keeps a line of a log from posing as several entries.
func flat(text string) string { return strings.ReplaceAll(printable(text), "\n", " ") }
