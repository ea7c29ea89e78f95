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
	Series  *record.Series
	Verdict Verdict
	// Reason is set if the verdict does not come from an expectation alone.
	Reason       string
	Expectations []Expectation
	// Runs has every run, also warm-ups and void ones.
	Runs []Run
}

// Expectation is a judged expect block.
type Expectation struct {
	Metric  string
	Verdict Verdict
	Reason  string
}

// Judge gives a series its verdict.
func Judge(series *record.Series, runs []Run) Cell {
	cell := Cell{Series: series, Verdict: Measured, Runs: runs}
	var tooFew string
	if valid := len(cell.valid()); valid < series.Runs {
		tooFew = fmt.Sprintf("only %d of %s are valid", valid, phrase.Count(series.Runs, "run"))
		cell.Verdict, cell.Reason = Inconclusive, tooFew
	}
	for i, run := range runs {
		if run.Unrecovered != "" {
			cell.Verdict, cell.Reason = Fails, fmt.Sprintf("run %d: %s", i+1, run.Unrecovered)
		}
	}
	for _, e := range series.Expectations {
		judged := cell.expect(e)
		if judged.Verdict == Holds && tooFew != "" {
			judged.Verdict, judged.Reason = Inconclusive, tooFew
		}
		cell.Expectations, cell.Verdict = append(cell.Expectations, judged), cell.Verdict.Worse(judged.Verdict)
	}
	return cell
}

// valid returns the indexes of the runs that are judged.
func (c Cell) valid() []int {
	var valid []int
	for i, run := range c.Runs {
		if !run.Warmup && run.Void == "" {
			valid = append(valid, i)
		}
	}
	return valid
}

func (c Cell) expect(e record.Expectation) Expectation {
	metric, known := Lookup(e.Metric)
	band, predicted := c.Series.Predictions[e.Metric]
	if !known || e.AsPredicted && !predicted {
		return Expectation{e.Metric, Inconclusive, "this version of vlab cannot judge it"}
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
	wanted := Describe(e, c.Series.Predictions)
	for _, i := range c.valid() {
		switch v := c.Runs[i].Metrics[e.Metric]; {
		case v.Missing != "":
			return Expectation{e.Metric, Fails, fmt.Sprintf("expected %s, but in run %d: %s", wanted, i+1, v.Missing)}
		case v.Number < low || v.Number > high:
			return Expectation{e.Metric, Fails, fmt.Sprintf("expected %s, but run %d has %s", wanted, i+1, metric.Unit.Exact(v.Number))}
		}
	}
	return Expectation{e.Metric, Holds, "every run is " + wanted}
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
