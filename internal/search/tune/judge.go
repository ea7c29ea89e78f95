package tune

import (
	"cmp"
	"math"
	"slices"

	"vlab/internal/judge"
	"vlab/internal/record"
	"vlab/internal/stats"
)

// Judge returns the result of a tune's series and its trials.
func Judge(series *record.Series, trials []judge.Cell) Result {
	s := newSearch(series.Tune, trials)
	r := Result{Series: series, Ranking: RankingOf(s.Tune), Spent: s.Spent, Tried: len(s.tried)}
	winner := s.winner()
	for _, option := range s.tried {
		c := &r.Candidates[option]
		c.Fate, c.Reason = s.fates[option].Fate, cmp.Or(s.fates[option].reason, "the search stopped before it was decided")
		if option == winner {
			c.Fate, c.Reason = Confirmed, "fresh runs of every cell hold"
		}
		c.Measured = s.figure(option, option == winner)
	}
	for _, trial := range trials {
		step := StepOf(trial)
		r.Candidates[step.Option].Trials = append(r.Candidates[step.Option].Trials, Trial{step.Fresh, trial})
	}
	for i, o := range s.Front {
		if option := slices.IndexFunc(s.Options, func(other record.Option) bool { return slices.Equal(o.Picks, other.Picks) }); option >= 0 {
			r.Front[i] = r.Candidates[option]
		}
	}
	slices.SortStableFunc(r.Candidates, byFate)
	if winner != none {
		r.Best, r.Evidence, r.Paste = &r.Candidates[0], s.evidence(winner), paste(s.Tune, s.Options[winner].Picks)
	}
	if r.Outcome, r.Verdict, r.Reason = s.conclude(r); r.Outcome == NoneMeets {
		r.Closest = closest(r)
	}
	return r
}

func closest(r Result) *Candidate {
	runs := func(c Candidate) (n int) {
		for _, trial := range c.Trials {
			n += trial.Cell.Judged()
		}
		return n
	}
	switch {
	case r.Tried > 0:
		return new(slices.MaxFunc(r.Candidates[:r.Tried], func(a, b Candidate) int { return runs(a) - runs(b) }))
	case len(r.Front) > 0:
		return &r.Front[len(r.Front)-1]
	}
	return nil
}

func (s *search) figure(option int, fresh bool) *Figure {
	sample := s.sample(option, fresh)
	if len(sample) == 0 {
		return nil
	}
	f := &Figure{Median: stats.Median(sample), Runs: len(sample)}
	if interval, ok := stats.MedianInterval(sample); ok && fresh {
		f.Interval = &interval
	}
	return f
}

func byFate(a, b Candidate) int {
	fates := []Fate{Confirmed, Unfinished, Beaten, Undecided, Broken, Down, Untried}
	measured := func(c Candidate) float64 {
		if c.Measured == nil {
			return math.Inf(1)
		}
		return c.Measured.Median
	}
	return cmp.Or(cmp.Compare(slices.Index(fates, a.Fate), slices.Index(fates, b.Fate)), cmp.Compare(measured(a), measured(b)))
}
