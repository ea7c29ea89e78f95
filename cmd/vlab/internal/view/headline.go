package view

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"vlab/internal/judge"
	"vlab/internal/phrase"
	"vlab/internal/search/hunt"
	"vlab/internal/search/tune"
	"vlab/providers"
)

// verbs has the words for one with a verdict, and for several.
type verbs map[judge.Verdict][2]string

// clause counts the verdicts of one block type.
type clause struct {
	text  string
	worst judge.Verdict
}

func worstFirst() []judge.Verdict {
	return []judge.Verdict{judge.Fails, judge.Inconclusive, judge.Holds, judge.Measured}
}

// headline counts the verdicts, the worst first: "1 hunt has findings; 1 cell is inconclusive and 2 hold".
func headline(r providers.Report) string {
	inconclusive := [2]string{"is inconclusive", "are inconclusive"}
	clauses := slices.Concat(
		tally("cell", each(r.Cells, func(c judge.Cell) judge.Verdict { return c.Verdict }), verbs{
			judge.Fails: {"fails", "fail"}, judge.Inconclusive: inconclusive, judge.Holds: {"holds", "hold"}, judge.Measured: {"is measured", "are measured"},
		}),
		tally("tune", each(r.Tunes, func(t tune.Result) judge.Verdict { return t.Verdict }), verbs{
			judge.Inconclusive: inconclusive, judge.Holds: {"has a winner", "have a winner"},
			judge.Measured: {"has no setting that meets its constraints", "have no setting that meets their constraints"},
		}),
		tally("hunt", each(r.Hunts, func(h hunt.Result) judge.Verdict { return h.Verdict }), verbs{
			judge.Fails: {"has findings", "have findings"}, judge.Inconclusive: inconclusive, judge.Holds: {"has no finding", "have no finding"},
		}))
	slices.SortStableFunc(clauses, func(a, b clause) int {
		return slices.Index(worstFirst(), a.worst) - slices.Index(worstFirst(), b.worst)
	})
	text := strings.Join(each(clauses, func(c clause) string { return c.text }), "; ")
	if len(r.Errors) > 0 {
		return strings.TrimSuffix("Incomplete results: "+text, ": ")
	}
	return cmp.Or(text, "No cell had to run")
}

// tally returns one clause, or none without a verdict.
func tally(noun string, verdicts []judge.Verdict, words verbs) []clause {
	var (
		parts []string
		worst judge.Verdict
	)
	for _, v := range worstFirst() {
		n := len(slices.DeleteFunc(slices.Clone(verdicts), func(other judge.Verdict) bool { return other != v }))
		if n == 0 {
			continue
		}
		subject := strconv.Itoa(n)
		if parts == nil {
			subject, worst = phrase.Count(n, noun), v
		}
		parts = append(parts, subject+" "+words[v][min(n, 2)-1])
	}
	if parts == nil {
		return nil
	}
	return []clause{{phrase.And(parts), worst}}
}
