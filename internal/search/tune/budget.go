package tune

import (
	"time"

	"vlab/internal/judge"
	"vlab/internal/record"
)

const (
	// setUp is about how long it takes to reinstall a load balancer, or to start and stop a cell's workload and clients.
	setUp = 8 * time.Second
	// unrecorded allows for what follows a run's last mark, such as the check that the VIP can move again.
	unrecorded = 1.2
)

// paceOf starts from the models' word, which weighs as much as half a minute of runs.
func paceOf(q *record.Tune, trials []judge.Cell) []float64 {
	pace := make([]float64, len(q.Cells))
	for cell := range pace {
		took, given := 30*time.Second, 30*time.Second
		for _, trial := range trials {
			step := StepOf(trial)
			for _, run := range trial.Runs {
				if r := run.Record; step.Cell == cell && run.Void == "" && run.Unrecovered == "" {
					took += r.RestWait + r.QuietWait + r.Marks.End.Sub(r.Marks.Start)
					given += q.Options[step.Option].Cells[cell].Run
				}
			}
		}
		pace[cell] = unrecorded * float64(took) / float64(given)
	}
	return pace
}

// left keeps back the time to put the install back.
func (s *search) left() time.Duration { return s.Budget - s.Spent - setUp }

// cost returns about how long more runs of a trial take.
func (s *search) cost(step Step, runs int) time.Duration {
	cost := time.Duration(float64(runs) * s.pace[step.Cell] * float64(s.Options[step.Option].Cells[step.Cell].Run))
	if runs > 0 && len(s.trials[step].Runs) == 0 {
		cost += setUp
	}
	return cost
}

func (s *search) affordsRun(step Step) bool { return s.cost(step, 1) <= s.left() }

// affordsRace reports whether a run of the race leaves the time to confirm whichever of the two wins. A candidate enters
// only if there is time for all the runs that it needs to lead.
func (s *search) affordsRace(step Step) bool {
	cost, reserve := s.cost(step, 1), s.confirmation(step.Option)
	if !s.isTried(step.Option) {
		cost = s.entry(step.Option)
	}
	if s.leader != none {
		reserve = max(reserve, setUp+s.confirmation(s.leader))
	}
	return cost+reserve <= s.left()
}

// entry returns the time from an option's install until it can lead.
func (s *search) entry(option int) time.Duration {
	cost := setUp
	for cell, outlook := range s.Options[option].Cells {
		if cell == 0 || outlook.Doubt {
			cost += s.cost(Step{Option: option, Cell: cell}, raceRuns)
		}
	}
	return cost
}

// confirmation returns the time of the fresh runs that an option still lacks.
func (s *search) confirmation(option int) (cost time.Duration) {
	for _, step := range s.freshSteps(option) {
		cost += s.cost(step, s.owed(step))
	}
	return cost
}

// Estimate returns about how long a tune takes until its first winner is confirmed, if no candidate fails. It disregards
// the budget.
func Estimate(q *record.Tune, trials []judge.Cell) (total time.Duration) {
	s := newSearch(q, trials)
	best := s.leader
	if s.wanted != nil {
		total = s.entry(s.wanted.Option)
		if best == none {
			best = s.wanted.Option
		}
	}
	if best != none {
		total += setUp + s.confirmation(best)
	}
	return total
}
