package view

// This file has the words that all formats of a history share. None of them is escaped yet.

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"vlab/internal/judge"
	"vlab/internal/phrase"
	"vlab/internal/trend"
	"vlab/providers"
)

// shownTrends leaves out a lab's cells with one build, of which the report says all.
func shownTrends(h providers.History) []trend.Cell {
	return slices.DeleteFunc(slices.Clone(h.Trends), func(c trend.Cell) bool { return len(c.Builds) < 2 && !h.OfBuilds })
}

// trendHeadline starts with the bad verdicts of the cells' newest builds, for "No shift found" must not read as a pass.
func trendHeadline(cells []trend.Cell) string {
	var bad providers.Report
	for _, c := range cells {
		if v := c.Verdict(); v == judge.Fails || v == judge.Inconclusive {
			bad.Cells = append(bad.Cells, judge.Cell{Verdict: v})
		}
	}
	if len(bad.Cells) == 0 {
		return shiftCount(cells)
	}
	return "As last run, " + headline(bad) + ". " + shiftCount(cells)
}

// shiftCount is such as "2 shifts and 1 unconfirmed change in 2 of 5 cells".
func shiftCount(cells []trend.Cell) string {
	var confirmed, unconfirmed, marked, short int
	for _, c := range cells {
		for _, s := range c.Shifts {
			if s.Confirmed {
				confirmed++
			} else {
				unconfirmed++
			}
		}
		if len(c.Shifts) > 0 {
			marked++
		} else if c.Needed > 0 {
			short++
		}
	}
	var parts []string
	if confirmed > 0 {
		parts = append(parts, phrase.Count(confirmed, "shift"))
	}
	if unconfirmed > 0 {
		parts = append(parts, phrase.Count(unconfirmed, "unconfirmed change"))
	}
	switch {
	case marked > 0 && marked == len(cells):
		return phrase.And(parts) + " in " + phrase.Count(marked, "cell")
	case marked > 0:
		return fmt.Sprintf("%s in %d of %d cells", phrase.And(parts), marked, len(cells))
	case short == len(cells):
		return "Too few builds to tell a shift"
	case short > 0:
		return fmt.Sprintf("No shift found in %s, and too few builds in %d", phrase.Count(len(cells)-short, "cell"), short)
	default:
		return "No shift found in " + phrase.Count(len(cells), "cell")
	}
}

// pointName names a build by its series if it has no label and no commit.
func pointName(b trend.Build) string {
	const shortID = 8
	return cmp.Or(buildName(b.Build), "series "+flat(b.Series.ID[:min(len(b.Series.ID), shortID)]))
}

// buildSpan says which builds a history has.
func buildSpan(c trend.Cell) string {
	first, last := c.Builds[0], c.Builds[len(c.Builds)-1]
	if len(c.Builds) == 1 {
		return fmt.Sprintf("1 build: %s, on %s", pointName(last), moment(last.Started()))
	}
	return fmt.Sprintf("%d builds, from %s to %s on %s", len(c.Builds), pointName(first), pointName(last), moment(last.Started()))
}

// trendCaveats says what a history cannot tell.
func trendCaveats(c trend.Cell) (caveats []string) {
	if c.Needed > 0 {
		caveats = append(caveats, fmt.Sprintf("Too few builds to confirm a shift: it takes %d with valid runs. To compare two builds now, run: vlab compare A B", c.Needed))
	}
	if c.Builds[len(c.Builds)-1].Judged() == 0 {
		caveats = append(caveats, "The newest build has no valid run.")
	}
	return caveats
}

// shiftLetter ties the i-th shift of a cell to its place in a plot.
func shiftLetter(i int) string { return string(rune('A' + i%26)) }

// shiftTitle says what happened and when: "Worse since nightly 42 (3f2a9c1d)".
func shiftTitle(c trend.Cell, s trend.Shift) string {
	direction := "Better"
	if s.Worse() {
		direction = "Worse"
		if slices.ContainsFunc(s.Moves, func(m trend.Move) bool { return !m.Worse }) {
			direction = "Partly worse"
		}
	}
	name := pointName(c.Builds[s.Build])
	switch {
	case !s.Confirmed:
		return "Unconfirmed: " + strings.ToLower(direction) + " since " + name
	case s.Earliest != s.Latest:
		return direction + " since about " + name
	default:
		return direction + " since " + name
	}
}

// shiftTone is the verdict whose colour a shift has.
func shiftTone(s trend.Shift) judge.Verdict {
	switch {
	case !s.Confirmed:
		return judge.Inconclusive
	case s.Worse():
		return judge.Fails
	default:
		return judge.Holds
	}
}

// shiftNotes places a shift, and says how sure it is.
func shiftNotes(c trend.Cell, s trend.Shift) []string {
	notes := []string{fmt.Sprintf("That build ran on %s, and follows %s.", moment(c.Builds[s.Build].Started()), pointName(c.Builds[s.Previous]))}
	if s.Earliest != s.Latest {
		notes = []string{fmt.Sprintf("The shift probably came with one of the %d builds from %s to %s, which follow %s.",
			s.Latest-s.Earliest+1, pointName(c.Builds[s.Earliest]), pointName(c.Builds[s.Latest]), pointName(c.Builds[s.Previous]))}
	}
	switch {
	case s.Confirmed:
		return notes
	case s.More > 0:
		return append(notes, fmt.Sprintf("The cause may be a host or chance: %s like it would confirm a shift.", phrase.Count(s.More, "more build")))
	default:
		return append(notes, "The cause may be a host or chance: the builds are too few to tell.")
	}
}

// levelText is the median of some runs, and how many of them have no value.
func levelText(s trend.Sample, format func(float64) string) string {
	switch lacking := s.Lacking(); {
	case len(s) == 0:
		return noValue
	case lacking == len(s):
		return "no value"
	case math.IsInf(s.Median(), 1):
		return fmt.Sprintf("no value in %d of %d runs", lacking, len(s))
	case lacking > 0:
		return fmt.Sprintf("%s, and no value in %d of %d runs", format(s.Median()), lacking, len(s))
	default:
		return format(s.Median())
	}
}

func moveText(m trend.Move, format func(float64) string) string {
	text := levelText(m.Before.Sample, format) + " → " + levelText(m.After.Sample, format)
	if m.Missing != "" {
		text += " (" + flat(m.Missing) + ")"
	}
	return text
}

// noChange stands for the changes of a shift that has none.
const noChange = "No setting or image of the cell changed there."

var longDigest = regexp.MustCompile(`([0-9a-f]{12})[0-9a-f]{52}`)

// changeFacts gives the first changes of a shift, and counts the others.
func changeFacts(s trend.Shift) []fact {
	const most = 12
	side := func(text string) string { return flat(longDigest.ReplaceAllString(cmp.Or(text, "unset"), "$1")) }
	facts := each(s.Changes[:min(len(s.Changes), most)], func(c trend.Change) fact {
		if c.Image {
			c.Name += " image"
		}
		return fact{flat(c.Name), side(c.Before) + " → " + side(c.After)}
	})
	if more := len(s.Changes) - most; more > 0 {
		facts = append(facts, fact{fmt.Sprintf("and %d more", more), "report -history -json has all"})
	}
	return facts
}
