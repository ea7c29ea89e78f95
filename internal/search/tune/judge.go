package tune

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"vlab/internal/judge"
	"vlab/internal/phrase"
	"vlab/internal/record"
	"vlab/internal/stats"
)

// Check returns an error if a question and its trials do not fit together, as in records that someone has edited.
// [Next], [Estimate] and [Judge] rely on it.
func Check(q *record.Tune, trials []judge.Cell) error {
	if q == nil || len(q.Cells) == 0 || slices.ContainsFunc(q.Vary, func(axis record.Axis) bool { return axis.Blocks < 0 }) {
		return errors.New("it has no whole question")
	}
	if _, known := judge.Lookup(q.Metric); !known {
		return fmt.Errorf("this vlab has no metric %q", q.Metric)
	}
	for _, o := range slices.Concat(q.Options, q.Front) {
		fits := len(o.Picks) == len(q.Vary) && len(o.Cells) == len(q.Cells)
		for i := 0; fits && i < len(o.Picks); i++ {
			fits = 0 <= o.Picks[i] && o.Picks[i] < len(q.Vary[i].Values)
		}
		if !fits {
			return errors.New("an option does not fit its lists")
		}
	}
	for i, trial := range trials {
		if c := trial.Series.Candidate; c == nil || c.Option < 0 || c.Option >= len(q.Options) || c.Cell < 0 || c.Cell >= len(q.Cells) {
			return fmt.Errorf("trial %d is not one of its candidates'", i+1)
		}
	}
	return nil
}

// RankingOf returns what the models say of a question.
func RankingOf(q *record.Tune) Ranking {
	metric, _ := judge.Lookup(q.Metric)
	r := Ranking{
		On: q.On, Of: q.Cells[0].Address, Metric: metric, Budget: q.Budget,
		Combinations: Combinations(q.Vary), Invalid: q.Invalid, RuledOut: q.RuledOut, Candidates: make([]Candidate, len(q.Options)),
	}
	for _, cell := range q.Cells[1:] {
		r.Keep = append(r.Keep, cell.Address)
	}
	for _, axis := range q.Vary {
		r.Keys = append(r.Keys, axis.Key)
	}
	for i, o := range q.Options {
		r.Candidates[i] = candidateOf(q, o)
	}
	for _, o := range q.Front {
		r.Front = append(r.Front, candidateOf(q, o))
	}
	return r
}

func candidateOf(q *record.Tune, o record.Option) Candidate {
	c := Candidate{Settings: Settings(q.Vary, o.Picks), Title: Title(q.Vary, o.Picks), Predicted: o.Predicted, RidesOut: o.RidesOut, Fate: Untried}
	if o.Breaks != "" {
		c.Fate, c.Reason = RuledOut, o.Breaks
	}
	for i, outlook := range o.Cells {
		if outlook.Doubt {
			c.Doubts = append(c.Doubts, q.Cells[i].Address)
		}
	}
	return c
}

// Title writes a combination on one line.
func Title(vary []record.Axis, picks []int) string {
	parts := make([]string, len(vary))
	for i, axis := range vary {
		value := axis.Values[picks[i]]
		if value == "" || strings.ContainsFunc(value, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsPrint(r) }) {
			value = strconv.Quote(value)
		}
		parts[i] = axis.Key + "=" + value
	}
	return strings.Join(parts, " ")
}

func (s *search) title(option int) string { return Title(s.Vary, s.Options[option].Picks) }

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
