package tune

import (
	"strconv"
	"strings"
	"unicode"

	"vlab/internal/judge"
	"vlab/internal/record"
)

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
