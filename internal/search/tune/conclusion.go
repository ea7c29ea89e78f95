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

func (s *search) evidence(option int) (lines []string) {
	for i, cell := range s.Cells {
		trial := s.trials[Step{option, i, true}]
		runs := phrase.Count(trial.Judged(), "fresh run")
		ofEvery := slices.ContainsFunc(trial.Series.Expectations, func(e record.Expectation) bool { return !e.OfMedian })
		switch {
		case len(trial.Series.Expectations) == 0:
			lines = append(lines, fmt.Sprintf("%s recovered in all of %s", cell.Address, runs))
		case !s.Options[option].Cells[i].Doubt:
			lines = append(lines, fmt.Sprintf("%s holds in %s, and the models say that it does at any phase of the timers", cell.Address, runs))
		case ofEvery:
			lines = append(lines, fmt.Sprintf("%s holds in %s. The models cannot tell, so it may still fail in up to %.0f%% of runs (95%% confidence)",
				cell.Address, runs, math.Ceil(100*stats.UnseenRate(trial.Judged()))))
		default:
			lines = append(lines, fmt.Sprintf("%s holds in %s", cell.Address, runs))
		}
	}
	return lines
}

func (s *search) conclude(r Result) (Outcome, judge.Verdict, string) {
	_, goesOn := s.next()
	open, budget := s.wanted != nil || s.leader != none && !s.confirmed(s.leader), phrase.Duration(s.Budget)
	// An install may be down for other reasons than its settings, so such a candidate is not known to fail.
	unmeasured := len(slices.DeleteFunc(slices.Clone(s.tried), func(option int) bool {
		return s.fates[option].Fate != Undecided && s.fates[option].Fate != Down
	}))
	gap := phrase.Count(unmeasured, "candidate") + " could not be measured"
	switch {
	case r.Best != nil && unmeasured > 0:
		return Found, judge.Holds, answer(r) + ". " + s.rest(open, goesOn) + ". But " + gap
	case r.Best != nil:
		return Found, judge.Holds, answer(r) + ". " + s.rest(open, goesOn)
	case goesOn:
		return Interrupted, judge.Inconclusive, "the search was interrupted before it confirmed a setting: apply again"
	case open:
		return OutOfBudget, judge.Inconclusive, "the budget of " + budget + " ended before a setting was confirmed: raise it, and apply again"
	case unmeasured > 0:
		return NoVerdict, judge.Inconclusive, "no setting was confirmed, and " + gap
	case len(s.Options) == 0:
		return NoneMeets, judge.Measured, "none meets the constraints: the models rule out every valid setting"
	}
	return NoneMeets, judge.Measured, "none meets the constraints: every setting that the models allow was tried, and failed"
}

func answer(r Result) string {
	figure, format := r.Best.Measured, r.Metric.Unit.Format
	return fmt.Sprintf("the best setting has a median %s of %s (95%%: %s to %s) in %s",
		r.Metric.Name, format(figure.Median), format(figure.Interval.Low), format(figure.Interval.High), phrase.Count(figure.Runs, "fresh run"))
}

// rest says what is known of the settings other than the winner.
func (s *search) rest(open, goesOn bool) string {
	untried := slices.DeleteFunc(indexes(len(s.Options)), s.isTried)
	switch {
	case goesOn:
		return "The search was interrupted, and another apply may find a better one"
	case open:
		return "The budget ended the search, and a larger one may find a better setting"
	case len(untried) == 0:
		return "Every candidate was tried"
	case stats.Median(s.sample(s.leader, false)) <= 0:
		return "No setting can do better"
	case slices.ContainsFunc(untried, func(option int) bool { return s.Options[option].Predicted == nil }):
		return "None of its neighbours in the lists did better"
	}
	return "No untried setting is predicted to be better"
}

func indexes(n int) []int {
	all := make([]int, n)
	for i := range all {
		all[i] = i
	}
	return all
}
