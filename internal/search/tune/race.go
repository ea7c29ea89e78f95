package tune

import (
	"fmt"
	"slices"

	"vlab/internal/judge"
	"vlab/internal/phrase"
	"vlab/internal/record"
	"vlab/internal/stats"
)

// race has each candidate meet the best of those before it. It reads no fresh run, so the winner's figure owes nothing to
// the luck that chose it. Once a leader is out, those that it beat meet another.
func (s *search) race() {
	for _, option := range s.tried {
		if s.isOut(option) {
			continue
		}
		switch wanted, lost := s.challenge(option); {
		case lost != "":
			s.fates[option] = fate{Beaten, lost}
		case wanted == nil:
			if s.leader != none {
				s.fates[s.leader] = fate{Beaten, s.title(option) + " did better"}
			}
			s.leader = option
		case s.wanted == nil:
			s.wanted = wanted
		}
	}
	if s.wanted == nil {
		if option := s.challenger(); option != none {
			s.wanted, _ = s.challenge(option)
		}
	}
}

// challenge returns the run that a candidate needs next, or why it has lost. With neither, it takes the lead.
func (s *search) challenge(option int) (wanted *Step, lost string) {
	wanted, lost = s.duel(option)
	kept := s.unscreened(option)
	switch {
	case lost != "":
		return nil, lost
	// One that promises more than the leader is likelier to break a constraint than to be slow, and one run can show that.
	case kept != nil && (wanted == nil || s.leader == none || s.favours(option, s.leader)):
		return kept, ""
	}
	return wanted, ""
}

// unscreened returns a kept cell that the models cannot vouch for, and that has had too few runs. It is nil if there is none.
func (s *search) unscreened(option int) *Step {
	for cell, outlook := range s.Options[option].Cells {
		if step := (Step{Option: option, Cell: cell}); cell > 0 && outlook.Doubt && s.trials[step].Judged() < raceRuns && !s.confirmed(option) {
			return &step
		}
	}
	return nil
}

// duel compares a candidate's runs with the leader's. A few runs cannot tell close settings apart as well as the models
// can. So the one that those favour loses only to runs that are all better, unless its own runs refute them.
func (s *search) duel(option int) (wanted *Step, lost string) {
	own := s.sample(option, false)
	if len(own) == 0 || s.leader == none {
		return s.short(raceRuns, option), ""
	}
	theirs := s.sample(s.leader, false)
	best, worst, median := own[0], own[len(own)-1], stats.Median(own)
	leadersBest, leadersWorst, leadersMedian := theirs[0], theirs[len(theirs)-1], stats.Median(theirs)
	var loses bool
	needs, how := raceRuns, "it was no better than %s"
	switch {
	case s.favours(s.leader, option) && s.asPredicted(s.leader):
		needs, loses, how = upsetRuns, worst >= leadersBest, "it was not clearly better than %s, which ranks higher"
	case s.favours(option, s.leader) && s.asPredicted(option):
		loses = len(own) >= raceRuns && best > leadersWorst
	case len(own) == 1:
		loses = best > leadersWorst
	case len(own) < raceRuns:
		loses = best >= leadersMedian
	default:
		loses = median >= leadersMedian
	}
	if loses {
		return nil, fmt.Sprintf("after %s "+how, phrase.Count(len(own), "run"), s.title(s.leader))
	}
	return s.short(needs, option, s.leader), ""
}

// short returns a run for the first of some options that has fewer in the race, or nil.
func (s *search) short(runs int, options ...int) *Step {
	for _, option := range options {
		if step := (Step{Option: option}); s.trials[step].Judged() < runs {
			return &step
		}
	}
	return nil
}

// favours reports whether the models rank one option above another.
func (s *search) favours(a, b int) bool {
	return a < b && s.Options[a].Predicted != nil && s.Options[b].Predicted != nil
}

// asPredicted reports whether the median of a candidate's runs in the race lies in its band.
func (s *search) asPredicted(option int) bool {
	band, median, slack := s.Options[option].Predicted, stats.Median(s.sample(option, false)), judge.Tolerance.Seconds()
	return band != nil && band.Low-slack <= median && median <= band.High+slack
}

// vouched reports whether the models say that every cell holds.
func vouched(o record.Option) bool {
	return !slices.ContainsFunc(o.Cells, func(c record.Outlook) bool { return c.Doubt })
}
