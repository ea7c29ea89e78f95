package judge

import (
	"fmt"
	"math"
	"slices"

	"vlab/internal/phrase"
	"vlab/providers/internal/cell/record"
)

// Verdict is the answer to an expectation, or to all of a cell's.
type Verdict string

// The verdicts.
const (
	// Measured cells expect nothing.
	Measured Verdict = "measured"
	Holds    Verdict = "holds"
	// Inconclusive means too few valid runs.
	Inconclusive Verdict = "inconclusive"
	Fails        Verdict = "fails"
)

// Worse returns whichever verdict outranks the other.
func (v Verdict) Worse(other Verdict) Verdict {
	rank := []Verdict{Measured, Holds, Inconclusive, Fails}
	if slices.Index(rank, other) > slices.Index(rank, v) {
		return other
	}
	return v
}

// Cell is a judged series.
type Cell struct {
	Series *record.Series
	// Dir has the records. It is for whoever read them to set.
	Dir     record.Dir
	Verdict Verdict
	// RunsVerdict is what the runs give without any expectation, and Reason says why if that is bad.
	RunsVerdict  Verdict
	Reason       string
	Expectations []Expectation
	// Runs has every run, also warm-ups and void ones.
	Runs []Run
}

// Expectation is a judged expect block.
type Expectation struct {
	// Wanted is the block in words: "at most 15s".
	Metric, Wanted string
	Verdict        Verdict
	Reason         string
	// BrokenBy has the index of each run that misses it.
	BrokenBy []int
}

// Judge gives a series its verdict.
func Judge(series *record.Series, runs []Run) Cell {
	cell := Cell{Series: series, Verdict: Measured, Runs: runs}
	var tooFew string
	if valid := cell.Judged(); valid < max(series.Runs, 1) {
		tooFew = fmt.Sprintf("only %d of %s are valid", valid, phrase.Count(series.Runs, "run"))
		cell.Verdict, cell.Reason = Inconclusive, tooFew
	}
	// A warm-up counts here: a system that stays down has failed, whichever run showed it.
	if i := slices.IndexFunc(runs, func(run Run) bool { return run.Unrecovered != "" }); i >= 0 {
		cell.Verdict, cell.Reason = Fails, fmt.Sprintf("run %d: %s", i+1, runs[i].Unrecovered)
	}
	cell.RunsVerdict = cell.Verdict
	for _, e := range series.Expectations {
		judged := cell.expect(e)
		if judged.Verdict == Holds && tooFew != "" {
			judged.Verdict, judged.Reason = Inconclusive, tooFew
		}
		cell.Expectations, cell.Verdict = append(cell.Expectations, judged), cell.Verdict.Worse(judged.Verdict)
	}
	return cell
}

// Judged returns the number of runs that count.
func (c Cell) Judged() (n int) {
	for _, run := range c.Runs {
		if run.Judged() {
			n++
		}
	}
	return n
}

func (c Cell) expect(e record.Expectation) Expectation {
	judged := Expectation{Metric: e.Metric, Wanted: Describe(e, c.Series.Predictions)}
	metric, known := Lookup(e.Metric)
	band, predicted := c.Series.Predictions[e.Metric]
	if !known || e.AsPredicted && !predicted {
		judged.Verdict, judged.Reason = Inconclusive, "this version of vlab cannot judge it"
		return judged
	}
	low, high := math.Inf(-1), math.Inf(1)
	if e.AsPredicted {
		low, high = band.Low-Tolerance.Seconds(), band.High+Tolerance.Seconds()
	}
	if e.AtLeast != nil {
		low = max(low, *e.AtLeast)
	}
	if e.AtMost != nil {
		high = min(high, *e.AtMost)
	}
	for i, run := range c.Runs {
		if v := run.value(e.Metric); run.Judged() && (v.Missing != "" || v.Number < tidy(low) || v.Number > tidy(high)) {
			judged.BrokenBy = append(judged.BrokenBy, i)
		}
	}
	if len(judged.BrokenBy) == 0 {
		judged.Verdict, judged.Reason = Holds, "every run is "+judged.Wanted
		return judged
	}
	first := judged.BrokenBy[0]
	v := c.Runs[first].value(e.Metric)
	judged.Verdict, judged.Reason = Fails, fmt.Sprintf("expected %s, but run %d has %s", judged.Wanted, first+1, metric.Unit.Exact(v.Number))
	if v.Missing != "" {
		judged.Reason = fmt.Sprintf("expected %s, but in run %d: %s", judged.Wanted, first+1, v.Missing)
	}
	if n := len(judged.BrokenBy); n > 1 {
		judged.Reason += fmt.Sprintf(" (%d of %d runs miss it)", n, c.Judged())
	}
	return judged
}

// Describe words an expectation: "at most 15s". Given the predictions, it spells the band out.
func Describe(e record.Expectation, predictions map[string]record.Band) string {
	metric, _ := Lookup(e.Metric)
	var parts []string
	if band, ok := predictions[e.Metric]; e.AsPredicted && ok {
		parts = append(parts, fmt.Sprintf("within the predicted %s to %s", metric.Unit.Exact(band.Low), metric.Unit.Exact(band.High)))
	} else if e.AsPredicted {
		parts = append(parts, "as predicted")
	}
	if e.AtLeast != nil {
		parts = append(parts, "at least "+metric.Unit.Exact(*e.AtLeast))
	}
	if e.AtMost != nil {
		parts = append(parts, "at most "+metric.Unit.Exact(*e.AtMost))
	}
	return phrase.And(parts)
}
