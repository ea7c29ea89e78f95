package main

import (
	"slices"
	"strings"

	"vlab/schema"
)

// page is a Markdown file in the making.
type page struct {
	strings.Builder
	// titles has, by their table of arguments, those of the nested blocks that it has described.
	titles map[string]string
}

func (p *page) paragraph(text string) {
	if text = strings.TrimSpace(text); text != "" {
		p.WriteString("\n" + text + "\n")
	}
}

func (p *page) table(head []string, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	p.WriteString("\n")
	for _, row := range slices.Concat([][]string{head, slices.Repeat([]string{"---"}, len(head))}, rows) {
		for _, cell := range row {
			p.WriteString("| " + strings.ReplaceAll(cell, "|", `\|`) + " ")
		}
		p.WriteString("|\n")
	}
}

func describe(fields []schema.Field) (all []schema.Description) {
	for _, field := range fields {
		all = append(all, schema.Describe(field))
	}
	return all
}

func (p *page) arguments(all []schema.Description) {
	var rows [][]string
	for _, d := range all {
		fallback := code(d.Default)
		if d.Required {
			fallback = "required"
		}
		rows = append(rows, []string{code(d.Name), d.Type, fallback, d.Doc + notes(d)})
	}
	p.table([]string{"Argument", "Type", "Default", "Meaning"}, rows)
}

func notes(d schema.Description) (text string) {
	if d.Replaces {
		text += " *Forces replacement.*"
	}
	if d.Late {
		text += " *May be unknown until apply.*"
	}
	if d.Secret {
		text += " *May be sensitive.*"
	}
	return text
}

func code(text string) string {
	if text == "" {
		return ""
	}
	return "`" + text + "`"
}
