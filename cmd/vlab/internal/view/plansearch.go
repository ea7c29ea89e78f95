package view

// This file has what a plan says of a tune or a hunt.

import (
	"regexp"
	"slices"
	"strings"

	"vlab/internal/phrase"
)

func (c planChange) isSearch() bool { return c.Tune != nil || c.Hunt != nil }

func (c planChange) searchFacts(verbose bool) []fact {
	switch {
	case c.Tune != nil:
		return c.Tune.combinations(verbose)
	case c.Hunt != nil:
		return c.Hunt.facts()
	default:
		return nil
	}
}

// searchParts has a tune's ranking and its trade-off.
func (c planChange) searchParts(verbose bool) (parts []searchPart) {
	if c.Tune == nil {
		return nil
	}
	if n := plannedCandidates; len(c.Tune.Candidates) > 0 {
		if verbose {
			n = reportedCandidates
		}
		parts = append(parts, c.Tune.rankingPart(n))
	}
	if len(c.Tune.front()) > 0 {
		parts = append(parts, c.Tune.tradeOffPart())
	}
	return parts
}

// searchText follows the change's settings.
func (c planChange) searchText(out *stream, verbose bool) string {
	const indent = "    "
	if !c.isSearch() {
		return ""
	}
	parts := []string{wrappedFacts(indent, c.searchFacts(verbose))}
	for _, part := range c.searchParts(verbose) {
		parts = append(parts, part.text(out, indent))
	}
	return "\n" + strings.Join(parts, "\n")
}

// shortList keeps the ends of a list of vary, as in `["2s", "3s", … "20s"] (19 values)`. It leaves any other text alone.
func shortList(text *string) *string {
	const head, longest = 3, 6
	if text == nil || !strings.HasPrefix(*text, `["`) {
		return text
	}
	values := quotedValue.FindAllString(*text, -1)
	if len(values) <= longest {
		return text
	}
	return new("[" + strings.Join(values[:head], ", ") + ", … " + values[len(values)-1] + "] (" + phrase.Count(len(values), "value") + ")")
}

var quotedValue = regexp.MustCompile(`"(\\.|[^"\\])*"`)

// searchTables has one table for the facts of all searches, and one for each part of each tune.
func (p Plan) searchTables() []planTable {
	const mostTunes = 10 // a comment has room for only so many tables
	facts := planTable{title: "Searches", header: []string{"Search", "What", ""}}
	var parts []planTable
	for _, c := range p.Changes {
		name := planText(c.Address.String())
		for _, part := range c.searchParts(p.Verbose) {
			header, rows := part.Table.markdownCells(planText)
			parts = append(parts, planTable{title: name + ": " + planText(part.Title), header: header, rows: rows})
		}
		for _, f := range c.searchFacts(p.Verbose) {
			facts.rows, name = append(facts.rows, []string{name, f.Name, markdownText(shortened(f.Value, longestDetail))}), ""
		}
	}
	return slices.Insert(parts[:min(len(parts), 2*mostTunes)], 0, facts)
}
