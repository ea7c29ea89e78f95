package schema

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hcldec"

	"vlab/internal/phrase"
)

// decoder evaluates one instance's body against its schema.
type decoder struct {
	scope *hcl.EvalContext
	diags hcl.Diagnostics
	// unknowns has an error for each value that must be known by now and is not. They are no
	// fault of this block if it depends on an unset variable or on a block with errors.
	unknowns hcl.Diagnostics
}

func (d *decoder) block(schema Block, body hcl.Body, header hcl.Range) *Values {
	content, diags := body.Content(schema.hclSchema())
	d.diags = append(d.diags, diags...)
	v := schema.Defaults()
	v.header, v.sources, v.scope = header, content.Attributes, d.scope
	for _, field := range schema.Attrs {
		d.attr(v, field)
	}
	for _, n := range schema.Blocks {
		d.nested(v, n, content.Blocks.OfType(n.Name))
	}
	return v
}

func (d *decoder) attr(v *Values, field Field) {
	a := field.declaration()
	if source, ok := v.sources[a.name]; ok {
		raw, diags := source.Expr.Value(d.scope)
		if d.diags = append(d.diags, diags...); diags.HasErrors() {
			return
		}
		value, err := a.parse(raw)
		known := err == nil && (a.kind.refs && value.IsKnown() || value.IsWhollyKnown())
		for i := 0; known && !value.IsNull() && err == nil && i < len(a.checks); i++ {
			err = a.checks[i](value)
		}
		if err != nil {
			d.diags = append(d.diags, v.Errorf(field, "Invalid value for "+a.name, "%s", phrase.Sentence(err)))
			return
		}
		if !known && !a.late {
			d.unknowns = append(d.unknowns, v.Errorf(field, "Value not known in time",
				"The plan needs %s, but this value is known only after apply. Use a variable or a local.", a.name))
		}
		v.attrs[a.name] = value
	}
	if a.required && v.attr(a).IsNull() {
		d.diags = append(d.diags, v.Errorf(field, "Missing required argument", "Set %q here. %s", a.name, a.doc))
	}
}

func (d *decoder) nested(parent *Values, n *Nested, blocks hcl.Blocks) {
	if len(blocks) == 0 {
		if n.Occurs == Once {
			d.diags = append(d.diags, parent.Errorf(nil, "Missing "+n.Name+" block",
				"Exactly one %s block is required here.%s", n.Name, phrase.Suggest("", n.labels())))
		}
		if child := n.One(parent); child != nil {
			child.header = parent.header
		}
		return
	}
	var children []*Values
	first := map[string]*hcl.Block{}
	for _, block := range blocks {
		if body, ok := block.Body.(hcldec.UnknownBody); ok && body.Unknown() {
			d.unknowns = append(d.unknowns, errorf(block.DefRange, "Blocks not known in time",
				"The plan needs every %s block, but this for_each is known only after apply.", n.Name))
			continue
		}
		var label, identity string
		if n.Label != "" {
			label = block.Labels[0]
		}
		if n.Occurs == Distinct {
			identity = label
		}
		if earlier := first[identity]; earlier != nil && n.Occurs != Many {
			d.diags = append(d.diags, errorf(block.DefRange, "Duplicate "+n.Name+" block",
				"There is already such a block at %s.", earlier.DefRange))
			continue
		}
		first[identity] = block
		body, ok := n.body(label)
		if !ok {
			d.diags = append(d.diags, errorf(block.LabelRanges[0], "Unknown "+n.Label,
				"There is no %s %q.%s", n.Label, label, phrase.Suggest(label, n.labels())))
			continue
		}
		child := d.block(body, block.Body, block.DefRange)
		child.label = label
		children = append(children, child)
	}
	parent.blocks[n.Name] = children
}
