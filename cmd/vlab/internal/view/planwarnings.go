package view

import (
	"fmt"
	"strings"

	"github.com/hashicorp/hcl/v2"
)

type planWarning struct {
	Summary string     `json:"summary"`
	Detail  string     `json:"detail"`
	Range   *rangeJSON `json:"range,omitempty"`
}

func (u *UI) planWarning(d *hcl.Diagnostic) planWarning {
	return planWarning{u.redactor.Text(d.Summary), u.redactor.Text(d.Detail), rangeToJSON(d.Subject)}
}

// place is empty for a warning that is about no line of the lab.
func (w planWarning) place() string {
	if w.Range == nil {
		return ""
	}
	return fmt.Sprintf("%s line %d", w.Range.Filename, w.Range.Start.Line)
}

func (w planWarning) title() string {
	if w.Range == nil {
		return oneLine(w.Summary)
	}
	return oneLine(w.Summary + " (" + w.place() + ")")
}

// PlanWarnings prints those of a saved plan, as planning did.
func (u *UI) PlanWarnings(p Plan) {
	for _, w := range p.Warnings {
		u.err.print(u.err.paint(yellow, "Warning: ") + w.title() + "\n\n" + printable(w.Detail) + "\n\n")
	}
}

// warningLines repeats the warnings beside the plan's summary. Their details have gone to standard error.
func (u *UI) warningLines(p Plan) string {
	var lines []string
	for _, w := range p.Warnings {
		line := u.out.paint(yellow, "Warning: ") + w.title() + "\n"
		if p.Verbose {
			line += "    " + oneLine(w.Detail) + "\n"
		}
		// The instances of one block can each have the warning, with their own figures.
		if len(lines) == 0 || lines[len(lines)-1] != line {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "")
}

func (p Plan) warningTable() planTable {
	return planTable{title: "Warnings", header: []string{"Warning", "Where", "Detail"}, rows: each(p.Warnings, func(w planWarning) []string {
		return []string{"**" + planText(w.Summary) + "**", planText(w.place()), markdownText(shortened(w.Detail, longestDetail))}
	})}
}
