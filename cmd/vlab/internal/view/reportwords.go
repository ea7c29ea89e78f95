package view

// This file has the words that all formats of a report share. None of them is escaped yet.

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"

	"vlab/internal/judge"
	"vlab/internal/phrase"
	"vlab/internal/record"
	"vlab/schema"
)

// RunCommand returns the command line that shows a run of a cell or series.
func RunCommand(name string, number int) string {
	return fmt.Sprintf("vlab report -run=%d %s", number, shellescape.Quote(name))
}

// fact is one of the circumstances of a result.
type fact struct {
	Name, Value string
}

// listed makes a fact of each value, of which the first has the name.
func listed(name string, values []string) (facts []fact) {
	for _, value := range values {
		name, facts = "", append(facts, fact{name, value})
	}
	return facts
}

func factsOf(c judge.Cell) []fact {
	s := c.Series
	return slices.Concat(
		[]fact{{"fault", s.Fault + " on " + phrase.And(each(s.Environments, schema.Addr.String))}},
		settingsOf(c), imagesOf(c),
		[]fact{seriesFact(s)},
		buildsOf(c), leftOutOf(c), disagreementsOf(c), findingsOf(c))
}

func seriesFact(s *record.Series) fact {
	return fact{"series", s.ID + ", started " + moment(s.Started)}
}

func leftOutOf(c judge.Cell) []fact {
	if text := c.LeftOut(); text != "" {
		return []fact{{"left out", text}}
	}
	return nil
}

// findingsOf gives each finding once, with the runs that have it.
func findingsOf(c judge.Cell) []fact {
	var texts []string
	runs := map[string][]string{}
	for i, run := range c.Runs {
		for _, f := range run.Findings {
			if runs[f.Text] == nil {
				texts = append(texts, f.Text)
			}
			runs[f.Text] = append(runs[f.Text], strconv.Itoa(i+1))
		}
	}
	return each(texts, func(text string) fact {
		if len(runs[text]) == 1 {
			return fact{"finding", "run " + runs[text][0] + ": " + text}
		}
		return fact{"finding", "runs " + phrase.And(runs[text]) + ": " + text}
	})
}

func disagreementsOf(c judge.Cell) []fact {
	return each(c.Disagreements, func(d judge.Disagreement) fact { return fact{"disagreement", d.Reason} })
}

func imagesOf(c judge.Cell) (facts []fact) {
	for _, image := range c.Series.Images {
		facts = append(facts, fact{image.Role + " image", image.Source})
	}
	return facts
}

func moment(t time.Time) string { return t.UTC().Format("2006-01-02 15:04 UTC") }

// why explains a cell's verdict in one line.
func why(c judge.Cell) string {
	var reasons []string
	if c.RunsVerdict == c.Verdict && c.Reason != "" {
		reasons = append(reasons, c.Reason)
	}
	for _, e := range c.Expectations {
		if e.Verdict == c.Verdict && e.Reason != c.Reason {
			reasons = append(reasons, e.Metric+": "+e.Reason)
		}
	}
	text := cmp.Or(strings.Join(reasons, "; "), "nothing is expected")
	if len(c.Disagreements) > 0 && c.Verdict != judge.Inconclusive {
		text += "; its environments disagree"
	}
	return text
}

// advice says what to do about a cell's verdict, or is empty.
func advice(c judge.Cell) string {
	var tryRuns int
	var where string
	for _, e := range c.Expectations {
		if tryRuns = max(tryRuns, e.TryRuns); e.TryRuns > 0 && e.Block.Baseline != nil {
			where = " here and in its baseline,"
		}
	}
	switch i := culprit(c); {
	case c.RunsVerdict == judge.Inconclusive && c.Verdict == judge.Inconclusive:
		return "To measure it afresh: vlab apply -replace=" + shellescape.Quote(c.Series.Address.String())
	case c.Verdict == judge.Inconclusive && tryRuns > 0:
		return fmt.Sprintf("To decide it: set runs = %d%s and apply again. Only the missing runs are added.", tryRuns, where)
	case c.Verdict == judge.Inconclusive && len(c.Disagreements) > 0:
		return "To find out why they disagree: give each environment a cell with for_each, and use vlab compare."
	case i >= 0:
		// The ID finds the run again whichever series is current by then.
		return "To see what happened: " + RunCommand(c.Series.ID, i+1)
	default:
		return ""
	}
}

// culprit returns the index of the first run that fails the cell, or -1.
func culprit(c judge.Cell) int {
	for i, run := range c.Runs {
		if run.Broken() != "" || slices.ContainsFunc(c.Metrics(), func(m judge.Metric) bool { return misses(c, m, i) }) {
			return i
		}
	}
	return -1
}

// misses reports whether the i-th run breaks what is expected of a metric.
func misses(c judge.Cell, m judge.Metric, i int) bool {
	return slices.ContainsFunc(c.Expectations, func(e judge.Expectation) bool {
		return e.Metric == m.Name && slices.Contains(e.BrokenBy, i)
	})
}

// remarks has what a run's numbers do not say.
func remarks(c judge.Cell, run judge.Run) string {
	var notes []string
	if len(c.Series.Environments) > 1 {
		notes = append(notes, run.Environment)
	}
	if run.Warmup {
		notes = append(notes, "warm-up")
	}
	if run.Record.HostBusy > record.QuietBusy {
		notes = append(notes, fmt.Sprintf("the host stayed %.0f%% busy", 100*run.Record.HostBusy))
	}
	if run.Void != "" {
		return strings.Join(append(notes, "void: "+run.Void), "; ")
	}
	if run.Record.CutShort {
		notes = append(notes, "vlab gave up waiting for recovery and ended the fault")
	}
	return strings.Join(append(notes, missingReasons(run, c.Notable())...), "; ")
}

func missingReasons(run judge.Run, metrics []judge.Metric) (reasons []string) {
	for _, m := range metrics {
		if reason := run.Metrics[m.Name].Missing; reason != "" && !slices.Contains(reasons, reason) {
			reasons = append(reasons, reason)
		}
	}
	return reasons
}
