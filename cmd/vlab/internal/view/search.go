package view

import (
	"fmt"
	"slices"
	"strings"

	"vlab/internal/judge"
	"vlab/internal/record"
	"vlab/providers"
)

// searchSection is what all formats for people say of a tune or a hunt. None of its text is escaped yet.
type searchSection struct {
	Series  *record.Series
	Verdict judge.Verdict
	// Answer has no capital and no final stop.
	Answer string
	Parts  []searchPart
	Facts  []fact
}

// searchPart has some of these, and is laid out in their order.
type searchPart struct {
	Title, Text string
	Points      []string
	// Plot draws the Table, in the formats that can.
	Plot  *tradeOffPlot
	Table *searchTable
	// Note follows the table.
	Note string
	// Code is HCL to paste, after the words in Paste.
	Paste, Code string
	// Command is a command line, after the words in Purpose.
	Purpose, Command string
}

type searchTable struct {
	Header []string
	Rows   []searchRow
}

type searchRow struct {
	Cells  []string
	Remark string
	// Chosen marks the answer.
	Chosen bool
}

func searchesOf(r providers.Report) []searchSection {
	return slices.Concat(each(r.Tunes, tuneSection), each(r.Hunts, huntSection))
}

func (s searchSection) text(out *stream) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s  %s: %s\n", out.paint(bold, s.Series.Address.String()), verdictText(out, s.Verdict), flat(s.Answer))
	for _, part := range s.Parts {
		b.WriteString("\n" + part.text(out, "  "))
	}
	return b.String() + "\n" + wrappedFacts("  ", s.Facts)
}

func (p searchPart) text(out *stream, indent string) string {
	var b strings.Builder
	if p.Title != "" {
		b.WriteString(indent + out.paint(bold, flat(p.Title)) + "\n")
	}
	if p.Text != "" {
		b.WriteString(paragraph(indent, p.Text))
	}
	for _, point := range p.Points {
		b.WriteString(strings.Join(wrap(strings.SplitAfter(indent+"- "+flat(point), " "), indent+"  ", reportWidth), "\n") + "\n")
	}
	if p.Table != nil {
		b.WriteString(p.Table.text(out, indent))
	}
	if p.Note != "" {
		b.WriteString(paragraph(indent, p.Note))
	}
	if p.Code != "" { // at the margin, so that a copy needs no tidying
		b.WriteString(paragraph(indent, p.Paste) + "\n" + codeLines(p.Code))
	}
	if p.Command != "" {
		if p.Code != "" {
			b.WriteString("\n")
		}
		b.WriteString(indent + p.Purpose + " " + flat(p.Command) + "\n")
	}
	return b.String()
}

func codeLines(code string) string { return strings.TrimRight(printable(code), "\n") + "\n" }

// text puts each remark beside its row, or all of them below their rows if more than a word or two has no room.
func (t searchTable) text(out *stream, indent string) string {
	const brief = 12
	row := func(st style, cells []string, remark string) []string {
		return each(append(slices.Clone(cells), remark), func(cell string) string { return out.paint(st, flat(cell)) })
	}
	render := func(beside bool) string {
		rows := [][]string{row(faint, t.Header, "")}
		for _, r := range t.Rows {
			st := plain
			if r.Chosen {
				st = bold
			}
			if beside {
				rows = append(rows, row(st, r.Cells, r.Remark))
				continue
			}
			rows = append(rows, row(st, r.Cells, ""))
			if r.Remark != "" {
				for _, line := range wrap(strings.SplitAfter(r.Remark, " "), "", reportWidth-len(indent)-len(t.Header[0])-2) {
					rows = append(rows, row(faint, []string{""}, line))
				}
			}
		}
		return table(indent, rows)
	}
	wordy := slices.ContainsFunc(t.Rows, func(r searchRow) bool { return len(r.Remark) > brief })
	if text := render(true); !wordy || widest(text) <= reportWidth {
		return text
	}
	return render(false)
}

func (s searchSection) markdown() string {
	var b strings.Builder
	fmt.Fprintf(&b, "\n### %s\n\n%s: %s\n", markdownText(s.Series.Address.String()), markdownVerdict(s.Verdict), markdownText(s.Answer))
	for _, p := range s.Parts {
		if p.Title != "" {
			b.WriteString("\n#### " + markdownText(p.Title) + "\n")
		}
		b.WriteString(markdownParagraph("\n", p.Text))
		if len(p.Points) > 0 {
			b.WriteString("\n" + strings.Join(each(p.Points, func(point string) string { return markdownParagraph("- ", point) }), ""))
		}
		if p.Table != nil {
			b.WriteString("\n" + markdownTable(p.Table.markdownCells(markdownText)))
		}
		b.WriteString(markdownParagraph("\n", p.Note))
		if p.Code != "" {
			b.WriteString(markdownParagraph("\n", p.Paste) + "\n" + markdownCode("hcl", p.Code))
		}
		if p.Command != "" {
			b.WriteString(markdownParagraph("\n", p.Purpose) + "\n" + markdownCode("sh", p.Command))
		}
	}
	return b.String() + "\n" + markdownFacts(s.Facts)
}

// markdownCells ends each row with its remark.
func (t searchTable) markdownCells(escape func(string) string) (header []string, rows [][]string) {
	return append(each(t.Header, escape), ""), each(t.Rows, func(r searchRow) []string {
		return append(each(r.Cells, func(cell string) string {
			if cell = escape(strings.TrimSpace(cell)); r.Chosen && cell != "" {
				return "**" + cell + "**"
			}
			return cell
		}), escape(r.Remark))
	})
}

// wrappedFacts is a [factTable] that breaks any long value between its words.
func wrappedFacts(indent string, facts []fact) string {
	room := reportWidth - len(indent) - 2 - slices.Max(each(facts, func(f fact) int { return len(f.Name) }))
	var rows [][]string
	for _, f := range facts {
		for _, line := range listed(f.Name, wrap(strings.SplitAfter(flat(f.Value), " "), "  ", room)) {
			rows = append(rows, []string{flat(line.Name), line.Value})
		}
	}
	return table(indent, rows)
}

// searchFacts ends a search's facts with those that it shares with a cell.
func searchFacts(s *record.Series, own ...fact) []fact {
	c := judge.Cell{Series: s}
	return slices.Concat(own, imagesOf(c), []fact{seriesFact(s)})
}
