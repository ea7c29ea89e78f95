package tune

import (
	"fmt"
	"math"
	"slices"

	"vlab/internal/judge"
	"vlab/internal/phrase"
	"vlab/internal/record"
	"vlab/internal/stats"
)

const (
	// raceRuns is how many runs of a cell a candidate gets before it can lead.
	raceRuns = 3
	// upsetRuns is how many runs of each it takes to beat a leader that the models prefer. All must be better than all of
	// the leader's, which between equals happens once in 252 times.
	upsetRuns = 5
	// doubtRuns is the fewest fresh runs of a cell that the models cannot vouch for. A setting that breaks the cell in
	// one run of five passes them less than 5% of the time.
	doubtRuns = 14
)

// Step is a trial that needs another run.
type Step struct {
	// Option and Cell are indexes into the question's lists.
	Option, Cell int
	Fresh        bool
}

// StepOf returns the step that a trial belongs to.
func StepOf(trial judge.Cell) Step {
	c := trial.Series.Candidate
	return Step{c.Option, c.Cell, c.Fresh}
}

// Runs returns how many judged runs the step's trial needs for a verdict, and how many warm-ups come before them.
func (s Step) Runs(q *record.Tune) (runs, warmups int) {
	cell := q.Cells[s.Cell]
	switch {
	case !s.Fresh:
		return 1, 0
	case q.Options[s.Option].Cells[s.Cell].Doubt:
		return max(cell.Runs, doubtRuns), cell.Warmups
	case s.Cell == 0:
		return max(cell.Runs, stats.FewestForMedian), cell.Warmups
	}
	return cell.Runs, cell.Warmups
}

// Next returns the trial that gets the next run. It is not ok when the search is over, or its budget is.
func Next(q *record.Tune, trials []judge.Cell) (step Step, ok bool) {
	return newSearch(q, trials).next()
}

// search is where a tune stands. Options are named by their index.
type search struct {
	*record.Tune
	trials map[Step]judge.Cell
	// tried is in the order of their first trials, and fates has an entry for each.
	tried []int
	fates map[int]fate
	// leader is the best so far by the race's runs, or none.
	leader int
	// wanted is the run that the race would like next, whatever the budget.
	wanted *Step
	// pace is, for each cell, how long its runs took for each second that the models gave them.
	pace []float64
}

const none = -1

type fate struct {
	Fate
	reason string
}

func newSearch(q *record.Tune, trials []judge.Cell) *search {
	s := &search{Tune: q, trials: map[Step]judge.Cell{}, fates: map[int]fate{}, leader: none, pace: paceOf(q, trials)}
	for _, trial := range trials {
		step := StepOf(trial)
		if s.trials[step] = trial; !s.isTried(step.Option) {
			s.tried, s.fates[step.Option] = append(s.tried, step.Option), fate{Fate: Unfinished}
		}
		if f, dropped := s.drops(step); dropped && !s.isOut(step.Option) {
			s.fates[step.Option] = f
		}
	}
	s.race()
	return s
}

func (s *search) isTried(option int) bool { return s.fates[option].Fate != "" }

// isOut reports whether an option cannot win, whatever the others do.
func (s *search) isOut(option int) bool {
	f := s.fates[option].Fate
	return f == Broken || f == Down || f == Undecided
}

// drops returns the fate of a candidate that a trial puts out.
func (s *search) drops(step Step) (f fate, dropped bool) {
	trial, cell := s.trials[step], s.Cells[step.Cell].Address.String()
	if step.Fresh {
		cell += " in the confirmation"
	}
	runs, _ := step.Runs(s.Tune)
	voids := slices.DeleteFunc(slices.Clone(trial.Runs), func(run judge.Run) bool { return run.Void == "" })
	_, hasMedian := trial.Median(s.Metric)
	switch down, judged := trial.Series.Candidate.Down, trial.Judged(); {
	case down != "":
		return fate{Down, down}, true
	case trial.Verdict == judge.Fails:
		return fate{Broken, "it fails " + cell + ": " + reasonOf(trial)}, true
	case len(voids) >= max(runs, raceRuns):
		return fate{Undecided, fmt.Sprintf("%s had %s: %s", cell, phrase.Count(len(voids), "void run"), voids[len(voids)-1].Void)}, true
	case step.Fresh && judged >= runs && trial.Verdict == judge.Inconclusive:
		return fate{Undecided, cell + " is inconclusive: " + reasonOf(trial)}, true
	case step.Cell == 0 && judged >= max(runs, raceRuns) && !hasMedian:
		return fate{Undecided, fmt.Sprintf("half of the runs of %s or more have no %s", cell, s.Metric)}, true
	}
	return fate{}, false
}

// reasonOf says why a trial has its verdict.
func reasonOf(trial judge.Cell) string {
	if trial.RunsVerdict != trial.Verdict {
		for _, e := range trial.Expectations {
			if e.Verdict == trial.Verdict {
				return e.Metric + ": " + e.Reason
			}
		}
	}
	return trial.Reason
}

func (s *search) next() (Step, bool) {
	// A confirmation that has begun goes on, so that a change of pace cannot waste its runs.
	for _, option := range s.tried {
		if step, owed := s.freshStep(option); owed && s.confirming(option) {
			return step, s.affordsRun(step)
		}
	}
	best := s.leader
	if s.wanted != nil {
		if s.affordsRace(*s.wanted) {
			return *s.wanted, true
		}
		if best == none {
			best = s.wanted.Option
		}
	}
	if best == none {
		return Step{}, false
	}
	step, owed := s.freshStep(best)
	return step, owed && s.affordsRun(step)
}

// freshSteps returns the trials of a confirmation. Those that are likeliest to fail come first, and the cell in of last.
func (s *search) freshSteps(option int) (steps []Step) {
	for _, doubt := range []bool{true, false} {
		for cell, outlook := range slices.Backward(s.Options[option].Cells) {
			if outlook.Doubt == doubt {
				steps = append(steps, Step{option, cell, true})
			}
		}
	}
	return steps
}

// owed returns how many runs a confirmation's trial still lacks.
func (s *search) owed(step Step) int {
	trial := s.trials[step]
	runs, warmups := step.Runs(s.Tune)
	return max(runs-trial.Judged(), 0) + max(warmups-len(trial.Runs), 0)
}

func (s *search) freshStep(option int) (step Step, owed bool) {
	for _, step := range s.freshSteps(option) {
		if s.owed(step) > 0 {
			return step, true
		}
	}
	return Step{}, false
}

func (s *search) confirming(option int) bool {
	_, begun := s.trials[s.freshSteps(option)[0]]
	return begun && !s.isOut(option)
}

func (s *search) confirmed(option int) bool {
	_, owed := s.freshStep(option)
	return !owed && !s.isOut(option)
}

// winner returns the leader if that is confirmed, or else the last that was.
func (s *search) winner() int {
	if s.leader != none && s.confirmed(s.leader) {
		return s.leader
	}
	for _, option := range slices.Backward(s.tried) {
		if s.confirmed(option) {
			return option
		}
	}
	return none
}

// sample returns the metric in a trial of the cell in of, from low to high. A run without a value has +Inf.
func (s *search) sample(option int, fresh bool) []float64 {
	values, missing := s.trials[Step{option, 0, fresh}].Sample(s.Metric)
	return append(values, slices.Repeat([]float64{math.Inf(1)}, missing)...)
}
