package view

// This file has the words of a hunt, for its plan and its report.

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"vlab/internal/phrase"
	"vlab/internal/search/hunt"
	"vlab/schema"
)

func huntSection(h hunt.Result) searchSection {
	s, question := searchSection{Series: h.Series, Verdict: h.Verdict, Answer: h.Reason}, h.Series.Hunt
	for i, f := range h.Findings {
		s.Parts = append(s.Parts, findingPart(i+1, f, question.On))
	}
	if voids := slices.DeleteFunc(slices.Clone(h.Played), func(t hunt.Trial) bool { return t.Void == "" }); len(voids) > 0 {
		s.Parts = append(s.Parts, voidsPart(voids))
	}
	played := fmt.Sprintf("%d judged, %d void", h.Scenarios, h.Void)
	if h.FollowUps > 0 {
		played += fmt.Sprintf(", and %d more to repeat and shrink violations", h.FollowUps)
	}
	facts := []fact{
		{"question", fmt.Sprintf("does %s come back whole after up to %s? The seed is %d", question.On, phrase.Count(question.MaxFaults, "fault"), question.Seed)},
		{"scenarios", played},
		{"states", strconv.Itoa(h.States) + " reached"},
	}
	if len(h.Untried) > 0 {
		facts = append(facts, fact{"not tried", strings.Join(h.Untried, ", ")})
	}
	budget := phrase.About(h.Spent) + " spent of " + phrase.Duration(h.Budget)
	if question.Shards > 1 {
		budget += fmt.Sprintf(", in a hunt of %d shards", question.Shards)
	}
	s.Facts = searchFacts(h.Series, append(facts, fact{"budget", budget})...)
	return s
}

func findingPart(number int, f hunt.Finding, on schema.Addr) searchPart {
	const mostAlike = 3
	repeats := fmt.Sprintf("reproduced: in %d of %s", f.Reproduced, phrase.Count(f.Tries, "fresh run"))
	if f.Tries == 0 {
		repeats = "reproduced: not tried"
	}
	if f.Caveat != "" {
		repeats += "; " + f.Caveat
	}
	points := []string{"violated (" + f.Kind + "): " + f.Text, repeats}
	for _, title := range f.Alike[:min(len(f.Alike), mostAlike)] {
		points = append(points, "also after: "+title)
	}
	if more := len(f.Alike) - mostAlike; more > 0 {
		points = append(points, "also after "+phrase.Count(more, "more scenario")+", which -json has")
	}
	return searchPart{
		Title: fmt.Sprintf("Finding %d: %s", number, f.Title), Points: points,
		Paste: "To repeat it, paste this beside " + on.String() + ":", Code: f.HCL,
		Purpose: "To see what happened:", Command: RunCommand(f.Trial.Series.ID, 1),
	}
}

// voidsPart says what a hunt tried and could not judge. A bug may hide there.
func voidsPart(voids []hunt.Trial) searchPart {
	const most = 5
	part := searchPart{Title: "Void trials, which prove nothing", Points: each(voids[:min(len(voids), most)], func(t hunt.Trial) string {
		return t.Cell.Series.ID + ", " + hunt.Title(t.Scenario) + ": " + shortened(t.Void, longestDetail)
	})}
	if more := len(voids) - most; more > 0 {
		part.Note = fmt.Sprintf("vlab report -json has the other %d.", more)
	}
	return part
}

// facts says what a hunt will do.
func (o huntOutline) facts() []fact {
	limit := phrase.Duration(time.Duration(o.Budget * float64(time.Second)))
	if o.Scenarios != nil {
		limit += ", or " + phrase.Count(*o.Scenarios, "scenario")
	}
	return slices.Concat(
		[]fact{{"plays", fmt.Sprintf("scenarios of up to %s, for %s", phrase.Count(o.MaxFaults, "fault"), limit)}, {"draws from", strings.Join(o.Kinds, ", ")}},
		listed("leaves out", each(o.LeftOut, func(l leftOutJSON) string { return phrase.And(l.Kinds) + ": " + l.Why })),
		listed("workloads", o.Workloads), listed("checks", o.Checks))
}
