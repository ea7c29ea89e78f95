package view

import (
	"bytes"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// table lines rows up in columns. Cells may be painted.
func table(indent string, rows [][]string) string {
	const gap = 2
	var (
		widths []int
		size   int
	)
	for _, row := range rows {
		// A row's last cell is free text, and widens no column.
		for i, cell := range row[:len(row)-1] {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], widthOf(cell))
		}
		size += len(indent) + len(row[len(row)-1]) + 1
	}
	for _, width := range widths {
		size += len(rows) * (width + gap)
	}
	text := make([]byte, 0, size)
	for _, row := range rows {
		text = append(text, indent...)
		for i, cell := range row[:len(row)-1] {
			if widths[i] > 0 {
				text = append(append(text, cell...), strings.Repeat(" ", widths[i]-widthOf(cell)+gap)...)
			}
		}
		text = append(bytes.TrimRight(append(text, row[len(row)-1]...), " "), '\n')
	}
	return string(text)
}

// widthOf spares plain ASCII the search for graphemes and escape sequences.
func widthOf(cell string) int {
	if strings.ContainsFunc(cell, func(r rune) bool { return r < ' ' || r > '~' }) {
		return ansi.StringWidth(cell)
	}
	return len(cell)
}
