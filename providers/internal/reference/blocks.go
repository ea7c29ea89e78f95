package main

import (
	_ "embed"
	"fmt"
	"maps"
	"slices"
	"strings"

	"vlab/schema"
)

//go:embed text/blocks.md
var blocksIntroduction string

// blocksPage describes every block type and function.
func blocksPage(types []*schema.Type) string {
	p := page{titles: map[string]string{}}
	var contents []string
	for _, t := range types {
		contents = append(contents, fmt.Sprintf("[`%s`](#%[1]s)", t.Name))
	}
	p.paragraph("# Reference")
	p.paragraph(strings.Join(append(contents, "[Functions](#functions)"), " · "))
	p.paragraph(blocksIntroduction)
	for _, t := range types {
		p.blockType(t)
	}
	p.functions()
	return p.String()
}

func (p *page) blockType(t *schema.Type) {
	p.paragraph("## " + t.Name)
	p.paragraph(t.Doc)
	p.arguments(describe(t.Args.Attrs))
	var rows [][]string
	for _, d := range describe(t.Computed.Attrs) {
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
		p.paragraph(n.Body.Doc + " The block " + code(header+" { }") + " " + occurrence(n))
		p.argumentsOnce(title, describe(n.Body.Attrs))
		p.nested(title, n.Body)
		p.variants(n)
	}
}

// argumentsOnce links to an earlier block that has the same table.
func (p *page) argumentsOnce(title string, all []schema.Description) {
	var table page
	table.arguments(all)
	if first, ok := p.titles[table.String()]; ok && len(all) > 0 {
		p.paragraph(fmt.Sprintf("It takes the arguments of [%s](#%s).", first, strings.ReplaceAll(first, ": ", "-")))
		return
	}
	p.titles[table.String()] = title
	p.WriteString(table.String())
}

// variants gives the arguments of a block whose label picks a fault or a metric. What a label means,
// and the arguments that only some have, are on the page of faults.
func (p *page) variants(n *schema.Nested) {
	labels := slices.Sorted(maps.Keys(n.Variants))
	if len(labels) == 0 {
		return
	}
	// An argument can have a type for each label, as a bound has that of its metric's unit.
	var shared []schema.Description
	for _, field := range n.Variants[labels[0]].Attrs {
		var types []string
		everywhere := true
		for _, label := range labels {
			attrs := n.Variants[label].Attrs
			if i := slices.IndexFunc(attrs, func(f schema.Field) bool { return schema.Describe(f).Name == schema.Describe(field).Name }); i < 0 {
				everywhere = false
			} else if t := schema.Describe(attrs[i]).Type; !slices.Contains(types, t) {
				types = append(types, t)
			}
		}
		if d := schema.Describe(field); everywhere {
			d.Type = strings.Join(types, "; or ")
			shared = append(shared, d)
		}
	}
	p.paragraph(fmt.Sprintf("%s is one of [the %ss](faults.md#%[2]ss). Every %[2]s takes these arguments:", strings.ToUpper(n.Label), n.Label))
	p.arguments(shared)
}

func occurrence(n *schema.Nested) string {
	switch n.Occurs {
	case schema.Sequence:
		return "is required, and may be repeated. The order matters."
	case schema.Distinct:
		return "is optional, and may be repeated with a different " + n.Label + " each time."
	case schema.Many, schema.Repeatable:
		return "is optional, and may be repeated."
	default:
		return "is optional."
	}
}

func (p *page) functions() {
	p.paragraph("## Functions")
	p.paragraph("These functions behave like Terraform's functions of the same names, apart from [these differences](language.md#functions).")
	var rows [][]string
	for _, group := range schema.Functions() {
		rows = append(rows, []string{group.Title, code(strings.Join(group.Signatures, "`, `"))})
	}
	p.table([]string{"Subject", "Functions"}, rows)
}
