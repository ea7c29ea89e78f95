package view

import (
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// table lines rows up in columns. Cells may be painted.
func table(indent string, rows [][]string) string {
	const gap = 2
	var widths []int
	for _, row := range rows {
		// A row's last cell is free text, and widens no column.
		for i, cell := range row[:len(row)-1] {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], ansi.StringWidth(cell))
		}
	}
	var b strings.Builder
	for _, row := range rows {
		line := []string{indent}
		for i, cell := range row[:len(row)-1] {
			if widths[i] > 0 {
				line = append(line, cell, strings.Repeat(" ", widths[i]-ansi.StringWidth(cell)+gap))
			}
		}
		b.WriteString(strings.TrimRight(strings.Join(line, "")+row[len(row)-1], " ") + "\n")
	}
	return b.String()
}

// wrap joins pieces of text, each with the space behind it, into lines of at most some width. All but the first are indented.
func wrap(pieces []string, indent string, width int) []string {
	lines := []string{pieces[0]}
	for _, piece := range pieces[1:] {
		if last := &lines[len(lines)-1]; ansi.StringWidth(strings.TrimRight(*last+piece, " ")) <= width {
			*last += piece
		} else {
			*last = strings.TrimRight(*last, " ")
			lines = append(lines, indent+piece)
		}
	}
	return lines
}

// paragraph wraps text to [reportWidth].
func paragraph(indent, text string) string {
	return strings.Join(wrap(strings.SplitAfter(indent+flat(text), " "), indent, reportWidth), "\n") + "\n"
}
