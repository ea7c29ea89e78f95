package judge

import (
	"fmt"
	"slices"

	"vlab/internal/phrase"
	"vlab/internal/record"
)

// Verdict is the answer to an expectation, or to all of a cell's.
type Verdict string

// The verdicts.
const (
	// Measured cells expect nothing.
	Measured Verdict = "measured"
	Holds    Verdict = "holds"
	// Inconclusive means that the runs cannot tell.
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
	// Disagreements has the environments that differ from the others by more than chance.
	Disagreements []Disagreement
	// Runs has every run, also warm-ups and void ones.
	Runs []Run
}

// Judge gives a series its verdict. Of the baselines it needs only the series and the runs.
func Judge(series *record.Series, runs []Run, baselines ...Cell) Cell {
	cell := Cell{Series: series, Verdict: Measured, Runs: runs}
	var tooFew string
	if valid := cell.Judged(); valid < max(series.Runs, 1) {
		tooFew = fmt.Sprintf("only %d of %s are valid", valid, phrase.Count(series.Runs, "run"))
		cell.Verdict, cell.Reason = Inconclusive, tooFew
	}
	// A warm-up counts here: a system that stays down has failed, whichever run showed it.
	if i := slices.IndexFunc(runs, func(run Run) bool { return run.Broken() != "" }); i >= 0 {
		cell.Verdict, cell.Reason = Fails, fmt.Sprintf("run %d: %s", i+1, runs[i].Broken())
	}
	cell.RunsVerdict = cell.Verdict
	cell.Disagreements = cell.disagreements(cell.Main())
	for _, e := range series.Expectations {
		judged := cell.expect(e, baselines)
		if judged.Verdict == Holds && tooFew != "" {
			judged.Verdict, judged.Reason = Inconclusive, tooFew
		}
		cell.Expectations, cell.Verdict = append(cell.Expectations, judged), cell.Verdict.Worse(judged.Verdict)
	}
	for _, judged := range cell.expectImplied(baselines) {
		cell.Expectations, cell.Verdict = append(cell.Expectations, judged), cell.Verdict.Worse(judged.Verdict)
	}
	return cell
}

// LeftOut says what the cell kept out of its experiment, or is empty.
func (c Cell) LeftOut() string {
	spared := func(run Run) bool {
		return !run.Record.OfAPI && slices.ContainsFunc(run.Record.Injections, func(in record.Injection) bool { return len(in.Replicas) == 0 })
	}
	if c.Series.SparesReplicas() && slices.ContainsFunc(c.Runs, spared) {
		return "the loss of replicas on the fault's nodes (on_faulted_nodes = false)"
	}
	return ""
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
