// Command reference prints docs/reference.md from the block schemas and the list of functions:
//
//	go run ./hack/reference > docs/reference.md
package main

import (
	"fmt"
	"log"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/go-hclog"

	"vlab/providers"
	"vlab/schema"
)

const regenerate = "go run ./hack/reference > docs/reference.md"

func main() {
	text, err := render()
	if err == nil {
		_, err = fmt.Print(text)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func render() (string, error) {
	workspace, err := providers.Open(".", hclog.NewNullLogger())
	if err != nil {
		return "", err
	}
	var p page
	var contents []string
	for _, t := range workspace.Engine.Types() {
		contents = append(contents, fmt.Sprintf("[`%s`](#%[1]s)", t.Name))
	}
	p.WriteString("<!-- Do not edit. Change the schema, and run: " + regenerate + " -->\n")
	p.paragraph("# Reference")
	p.paragraph(strings.Join(append(contents, "[Functions](#functions)"), " · "))
	p.paragraph("Every resource also takes `count`, `for_each` and `depends_on`. A reference can read a block's arguments, its computed\n" +
		"attributes, its `id`, which changes only when it is made anew, and its address as `resource`.\n" +
		"[The language](language.md) has the rest.")
	for _, t := range workspace.Engine.Types() {
		p.blockType(t)
	}
	p.functions()
	return p.String(), nil
}

type page struct{ strings.Builder }

func (p *page) paragraph(text string) {
	if text != "" {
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

func (p *page) blockType(t *schema.Type) {
	p.paragraph("## " + t.Name)
	p.paragraph(t.Doc)
	p.arguments(t.Args.Attrs)
	var rows [][]string
	for _, field := range t.Computed.Attrs {
		d := schema.Describe(field)
		rows = append(rows, []string{code(d.Name), d.Type, d.Doc})
	}
	p.table([]string{"Computed", "Type", "Meaning"}, rows)
	p.nested(t.Name, t.Args)
}

func (p *page) nested(parent string, b schema.Block) {
	for _, n := range b.Blocks {
		title := parent + ": " + n.Name
		p.paragraph("### " + title)
		header := n.Name
		if n.Label != "" {
			header += ` "` + strings.ToUpper(n.Label) + `"`
		}
		p.paragraph(strings.TrimSpace(code(header+" { }") + " " + occurrence(n) + " " + n.Body.Doc))
		p.arguments(n.Body.Attrs)
		p.nested(title, n.Body)
		p.variants(title, n)
	}
}

// variants lists labels that take the same arguments together.
func (p *page) variants(title string, n *schema.Nested) {
	for labels := slices.Sorted(maps.Keys(n.Variants)); len(labels) > 0; {
		first := n.Variants[labels[0]]
		var rows [][]string
		labels = slices.DeleteFunc(labels, func(label string) bool {
			v := n.Variants[label]
			alike := slices.Equal(v.Blocks, first.Blocks) &&
				slices.EqualFunc(v.Attrs, first.Attrs, func(a, b schema.Field) bool { return schema.Describe(a) == schema.Describe(b) })
			if alike {
				rows = append(rows, []string{code(label), v.Doc})
			}
			return alike
		})
		p.table([]string{strings.ToUpper(n.Label), "Meaning"}, rows)
		p.arguments(first.Attrs)
		p.nested(title, first)
	}
}

func occurrence(n *schema.Nested) string {
	switch n.Occurs {
	case schema.Once:
		return "is required, once."
	case schema.Distinct:
		return "may be repeated, each with another " + n.Label + "."
	case schema.Many:
		return "may be repeated."
	default:
		return "is optional."
	}
}

func (p *page) arguments(fields []schema.Field) {
	var rows [][]string
	for _, field := range fields {
		d := schema.Describe(field)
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
		text += " A change replaces the resource."
	}
	if d.Late {
		text += " It may be unknown until apply."
	}
	if d.Secret {
		text += " It may be sensitive."
	}
	return text
}

func (p *page) functions() {
	p.paragraph("## Functions")
	p.paragraph("They behave like Terraform's functions of the same names, apart from [these differences](language.md#functions).")
	var rows [][]string
	for _, group := range schema.Functions() {
		rows = append(rows, []string{group.Title, code(strings.Join(group.Signatures, "`, `"))})
	}
	p.table([]string{"Subject", "Functions"}, rows)
}

func code(text string) string {
	if text == "" {
		return ""
	}
	return "`" + text + "`"
}
