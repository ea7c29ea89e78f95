package view

// This file has the words with which a page explains itself, since its reader may never have seen the manual.

import (
	"fmt"
	"strings"

	"vlab/internal/judge"
)

func verdictMeaning(c judge.Cell) string {
	if c.RunsVerdict == judge.Fails {
		return "The system did not come through the fault whole"
	}
	return map[judge.Verdict]string{
		judge.Holds:        "The runs meet every expectation",
		judge.Fails:        "The runs miss an expectation",
		judge.Inconclusive: "The runs cannot decide whether the cell holds",
		judge.Measured:     "The cell has no expectation to meet",
	}[c.Verdict]
}

// meaningOf returns the first sentence of a metric's documentation. Code in it stands in backticks.
func meaningOf(m judge.Metric) string {
	text := m.Doc
	if first, _, more := strings.Cut(text, ". "); more {
		text = first + "."
	}
	if m.Group != "" {
		text += fmt.Sprintf(" Only the clients of `%s` count.", m.Group)
	}
	return text
}

// proseSpan is words, or the name of something in a lab.
type proseSpan struct {
	Text string
	Code bool
}

// prose splits vlab's own documentation at its backticks. It is not for users' text.
func prose(text string) (spans []proseSpan) {
	for i, part := range strings.Split(text, "`") {
		spans = append(spans, proseSpan{part, i%2 == 1})
	}
	return spans
}

// unbroken splits a metric's name where a narrow column may break it.
func unbroken(name string) (parts []string) {
	const fits = 12
	for part := range strings.SplitAfterSeq(name, ".") {
		if len(part) > fits {
			parts = append(parts, strings.SplitAfter(part, "_")...)
		} else {
			parts = append(parts, part)
		}
	}
	return parts
}
