package view

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"vlab/internal/explain"
	"vlab/internal/judge"
	"vlab/internal/phrase"
	"vlab/internal/timeline"
)

// Timeline prints one run of a cell: why it took so long, its circumstances, and what happened when.
func (u *UI) Timeline(c judge.Cell, number int, t *timeline.Timeline, verbose bool) {
	run := c.Runs[number-1]
	u.out.print(fmt.Sprintf("%s  run %d of %d\n", u.out.paint(bold, c.Series.Address.String()), number, len(c.Runs)))
	facts := slices.Concat(odditiesOf(explain.Oddities(c)[number-1]), remarkOf(c, run), factsOf(c), runFacts(run), captureOf(c, run))
	if run.Void == "" {
		u.out.print(u.stages(c, number-1, "") + "\n")
		values := each(c.Notable(), func(m judge.Metric) string { return m.Name + " " + valueText(run, m) })
		facts = slices.Concat(facts, inLines("metrics", values), groupFacts(c, run))
	}
	u.out.print(factTable(facts) + "\n")
	if len(t.Entries) == 0 {
		u.out.print("Nothing was recorded.\n")
		return
	}
	if !t.Faulted {
		u.out.print("There was no fault, so times count from the start of the run.\n\n")
	}
	if !verbose {
		u.out.print(u.entries(t.Brief) + "\nAdd -verbose for each client, every announcement, Kubernetes' events and the logs.\n")
		return
	}
	u.out.print(u.entries(t.Entries))
	if t.Omitted > 0 {
		u.out.print(fmt.Sprintf("\n%d more entries are only in the record, in %s.\n", t.Omitted, printable(string(c.Dir))))
	}
}

func (u *UI) entries(entries []timeline.Entry) string {
	return table("", each(entries, func(e timeline.Entry) []string {
		row := []string{fmt.Sprintf("%9s", offset(e.At)), string(e.Kind), flat(e.From), flat(e.Text)}
		switch e.Kind {
		case timeline.Mark:
			return each(row, func(text string) string { return u.out.paint(bold, text) })
		case timeline.Log:
			return each(row, func(text string) string { return u.out.paint(faint, text) })
		case timeline.Failure, timeline.Double, timeline.Unclaimed, timeline.Broken:
			row[1] = u.out.paint(red, row[1])
		case timeline.Retried, timeline.Stall, timeline.Busy:
			row[1] = u.out.paint(yellow, row[1])
		case timeline.Success:
			row[1] = u.out.paint(green, row[1])
		}
		return row
	}))
}

func remarkOf(c judge.Cell, run judge.Run) []fact {
	if text := remarks(c, run); text != "" {
		return []fact{{"remark", text}}
	}
	return nil
}

// captureOf says where a run's packets are, and which are missing.
func captureOf(c judge.Cell, run judge.Run) []fact {
	capture := run.Record.Capture
	if capture == nil {
		return nil
	}
	parts := []string{phrase.Count(capture.Packets, "packet") + " in " + filepath.Join(string(c.Dir), capture.File)}
	if capture.Omitted > 0 {
		parts = append(parts, fmt.Sprintf("%d more did not fit", capture.Omitted))
	}
	if capture.Dropped > 0 {
		parts = append(parts, fmt.Sprintf("the kernel dropped %d", capture.Dropped))
	}
	if len(capture.Interrupted) > 0 {
		parts = append(parts, "those of "+phrase.And(capture.Interrupted)+" end early")
	}
	return []fact{{"capture", strings.Join(parts, "; ")}}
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
