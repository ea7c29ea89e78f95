package view

// This file shows the runs that stand out.

import (
	"fmt"
	"slices"
	"strings"

	"vlab/internal/explain"
	"vlab/internal/judge"
)

// mostOddRuns is how many a cell's summary gives the evidence of.
const mostOddRuns = 3

// odditiesOf returns those of one run, each followed by its evidence.
func odditiesOf(oddities []explain.Oddity) (facts []fact) {
	for _, o := range oddities {
		facts = append(facts, fact{"odd", o.Text})
		for _, evidence := range o.Evidence {
			facts = append(facts, fact{"", "- " + flat(evidence)})
		}
	}
	return facts
}

// oddRun is a line about a run, with evidence below it.
type oddRun struct {
	text     string
	evidence []string
}

func oddRuns(odd [][]explain.Oddity) (runs []oddRun) {
	more := 0
	for i, oddities := range odd {
		switch {
		case len(oddities) == 0:
		case len(runs) == mostOddRuns:
			more++
		default:
			texts := each(oddities, func(o explain.Oddity) string { return o.Text })
			evidence := slices.Concat(each(oddities, func(o explain.Oddity) []string { return o.Evidence })...)
			runs = append(runs, oddRun{fmt.Sprintf("Run %d is odd: %s.", i+1, strings.Join(texts, "; ")), evidence})
		}
	}
	if more > 0 {
		runs = append(runs, oddRun{text: fmt.Sprintf("Odd runs after these: %d. vlab report -run=N has the evidence of each.", more)})
	}
	return runs
}

func oddText(odd [][]explain.Oddity) (text string) {
	for _, run := range oddRuns(odd) {
		text += paragraph("  ", run.text)
		for _, evidence := range run.evidence {
			text += "    - " + flat(evidence) + "\n"
		}
	}
	return text
}

func oddMarkdown(odd [][]explain.Oddity) (text string) {
	for _, run := range oddRuns(odd) {
		text += "- " + markdownText(run.text) + "\n"
		for _, evidence := range run.evidence {
			text += "  - " + markdownText(evidence) + "\n"
		}
	}
	return text
}

// markedRemarks is [remarks] for a table of runs, in which an odd one is marked.
func markedRemarks(c judge.Cell, i int, odd [][]explain.Oddity) string {
	if len(odd[i]) == 0 {
		return remarks(c, c.Runs[i])
	}
	return strings.TrimSuffix("odd; "+remarks(c, c.Runs[i]), "; ")
}

type oddityJSON struct {
	Metric   string   `json:"metric"`
	Text     string   `json:"text"`
	Evidence []string `json:"evidence"`
}

func oddityToJSON(o explain.Oddity) oddityJSON {
	return oddityJSON{o.Metric, o.Text, append([]string{}, o.Evidence...)}
}
