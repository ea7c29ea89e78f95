package view

// This file has the words and the tables of a tune, for its plan and its report.

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"vlab/internal/judge"
	"vlab/internal/phrase"
	"vlab/internal/record"
	"vlab/internal/search/tune"
	"vlab/schema"
)

// The rows of a table of candidates in a plan and in a report. JSON has them all.
const plannedCandidates, reportedCandidates = 5, 12

func tuneSection(t tune.Result) searchSection {
	r := newTuneRanking(t.Ranking, nil)
	s := searchSection{Series: t.Series, Verdict: t.Verdict, Answer: t.Reason}
	for _, snippet := range t.Paste {
		s.Parts = append(s.Parts, searchPart{Paste: "Paste this into " + snippet.Where + ":", Code: snippet.HCL})
	}
	if len(t.Evidence) > 0 {
		s.Parts = append(s.Parts, searchPart{Title: "Evidence", Points: t.Evidence})
	}
	if t.Closest != nil {
		s.Parts = append(s.Parts, searchPart{Title: "What came closest", Text: t.Closest.Title, Note: t.Closest.Reason})
	}
	if len(r.Candidates) > 0 {
		s.Parts = append(s.Parts, r.candidatesPart(t.Tried))
	}
	if len(r.front()) > 0 {
		s.Parts = append(s.Parts, r.tradeOffPart())
	}
	question := fmt.Sprintf("the lowest %s of %s, by the settings of %s", r.Metric, r.Of, r.On)
	if len(r.Keep) > 0 {
		question += ", keeping " + phrase.And(each(r.Keep, schema.Addr.String))
	}
	s.Facts = searchFacts(t.Series, slices.Concat([]fact{{"question", question}}, r.combinations(false),
		[]fact{{"budget", phrase.About(t.Spent) + " spent of " + phrase.Duration(t.Budget)}})...)
	return s
}

func (r tuneRanking) metric() judge.Metric {
	m, _ := judge.Lookup(r.Metric) // a plan and a report have both checked it
	return m
}

// combinations counts them, and says why some were dropped. Unless whole, it gives only the first reasons.
func (r tuneRanking) combinations(whole bool) []fact {
	const mostReasons = 3
	facts := []fact{{"candidates", fmt.Sprintf("%d of %s", len(r.Candidates), phrase.Count(r.Combinations, "combination"))}}
	for i, dropped := range [][]droppedJSON{r.Invalid, r.RuledOut} {
		var (
			reasons []string
			rest    int
		)
		for j, d := range dropped {
			switch {
			case j >= mostReasons && !whole:
				rest += d.Count
			case d.Example == nil:
				reasons = append(reasons, fmt.Sprintf("%d: %s", d.Count, d.Reason))
			default:
				reasons = append(reasons, fmt.Sprintf("%d: %s, as in: %s", d.Count, d.Reason, *d.Example))
			}
		}
		if rest > 0 {
			reasons = append(reasons, fmt.Sprintf("%d for other reasons, which -json has", rest))
		}
		facts = append(facts, listed([]string{"invalid", "ruled out"}[i], reasons)...)
	}
	return facts
}

// candidateColumn is one that a table has only if some candidate has a value for it.
type candidateColumn struct {
	name  string
	value func(tuneCandidate) string
}

func (r tuneRanking) keyColumns() []candidateColumn {
	const longest = 40
	return each(r.Keys, func(key string) candidateColumn {
		return candidateColumn{key, func(c tuneCandidate) string { return cmp.Or(shortened(c.Settings[key], longest), `""`) }}
	})
}

func candidateTable(candidates []tuneCandidate, columns []candidateColumn, remark func(tuneCandidate) string) *searchTable {
	columns = slices.DeleteFunc(columns, func(col candidateColumn) bool {
		return !slices.ContainsFunc(candidates, func(c tuneCandidate) bool { return col.value(c) != "" })
	})
	return &searchTable{each(columns, func(col candidateColumn) string { return col.name }), each(candidates, func(c tuneCandidate) searchRow {
		return searchRow{each(columns, func(col candidateColumn) string { return cmp.Or(col.value(c), noValue) }), remark(c), c.Fate == tune.Confirmed}
	})}
}

// numbered gives each row its place.
func (t *searchTable) numbered() *searchTable {
	t.Header = slices.Insert(t.Header, 0, "place")
	for i, row := range t.Rows {
		t.Rows[i].Cells = slices.Insert(row.Cells, 0, strconv.Itoa(i+1))
	}
	return t
}

// rankingPart has the first n candidates by the models.
func (r tuneRanking) rankingPart(n int) searchPart {
	top, title := r.Candidates[:min(len(r.Candidates), n)], "Best by the models"
	if top[0].Predicted == nil {
		title = "No model predicts " + r.Metric + " here, so apply measures it"
	}
	columns := append(r.keyColumns(), candidateColumn{"predicted " + r.Metric, r.bandText}, candidateColumn{"rides out", tuneCandidate.stallText})
	return searchPart{Title: title, Table: candidateTable(top, columns, tuneCandidate.doubtText).numbered()}
}

// candidatesPart has those that were tried, or else the first by the models.
func (r tuneRanking) candidatesPart(tried int) searchPart {
	if tried == 0 {
		return r.rankingPart(plannedCandidates)
	}
	top := r.Candidates[:min(tried, reportedCandidates)]
	columns := append(r.keyColumns(),
		candidateColumn{"measured", r.measuredText}, candidateColumn{"predicted", r.medianText}, candidateColumn{"rides out", tuneCandidate.stallText})
	part := searchPart{
		Title: fmt.Sprintf("Candidates by their median %s: %d of %d were tried", r.Metric, tried, len(r.Candidates)),
		Table: candidateTable(top, columns, r.fateText).numbered(),
	}
	if more := tried - len(top); more > 0 {
		part.Note = fmt.Sprintf("vlab report -json has the other %d that were tried.", more)
	}
	if trials := top[0].Trials; len(trials) > 0 {
		part.Purpose, part.Command = "To see a trial's runs:", "vlab report "+shellescape.Quote(trials[len(trials)-1].Series)
	}
	return part
}

func (r tuneRanking) bandText(c tuneCandidate) string {
	if c.Predicted == nil {
		return ""
	}
	span, median := bandText(r.metric(), record.Band(*c.Predicted))
	if median == "" {
		return span
	}
	return median + " (" + span + ")"
}

func (b planBand) level() float64 { return record.Band(b).Expected() }

func (r tuneRanking) medianText(c tuneCandidate) string {
	if c.Predicted == nil {
		return ""
	}
	return r.metric().Unit.Format(c.Predicted.level())
}

func (r tuneRanking) measuredText(c tuneCandidate) string {
	switch {
	case c.Measured == nil:
		return ""
	case c.Measured.Median == nil:
		return "no value"
	default:
		return r.metric().Unit.Format(*c.Measured.Median)
	}
}

// fateText also has the runs and the trials behind a candidate's figure.
func (r tuneRanking) fateText(c tuneCandidate) string {
	text, details := string(c.Fate), []string{}
	if c.Reason != nil {
		text += ": " + *c.Reason
	}
	if c.Measured != nil {
		details = append(details, phrase.Count(c.Measured.Runs, "run"))
	}
	if len(c.Trials) > 0 {
		// A trial's ID is that of its search, a dash, and its own name.
		details = append(details, strings.Join(each(c.Trials, func(t tuneTrialJSON) string { _, name, _ := strings.Cut(t.Series, "-"); return name }), ", "))
	}
	if len(details) == 0 {
		return text
	}
	return text + " (" + strings.Join(details, "; ") + ")"
}

func (c tuneCandidate) stallText() string {
	if c.RidesOut == nil {
		return ""
	}
	return judge.Seconds.Format(*c.RidesOut)
}

func (c tuneCandidate) doubtText() string {
	if len(c.Doubts) == 0 {
		return ""
	}
	return "only runs can tell whether it keeps " + phrase.And(each(c.Doubts, schema.Addr.String))
}
