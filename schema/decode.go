package schema

import (
	"errors"
	"fmt"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/dynblock"
	"github.com/hashicorp/hcl/v2/hcldec"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"vlab/internal/phrase"
)

// decoder evaluates one instance's body against its schema.
type decoder struct {
	scope *hcl.EvalContext
	diags hcl.Diagnostics
	// unknowns has an error for each value that must be known by now and is not. They are no
	// fault of this block if it depends on an unset variable or on a block with errors.
	unknowns hcl.Diagnostics
	// constants, unless it is nil, has the nested blocks that earlier instances have decoded. One that refers to anything is nil.
	constants map[*hclsyntax.Body]*Values
}

func (d *decoder) resource(n *node) *Values {
	if n.static {
		return d.block(n.typ.Args, n.body, n.header)
	}
	return d.block(n.typ.Args, dynblock.Expand(n.body, d.scope, dynblock.OptCheckForEach(checkDynamic)), n.header)
}

func (d *decoder) block(schema Block, body hcl.Body, header hcl.Range) *Values {
	content, diags := body.Content(schema.hclSchema())
	for _, diag := range diags {
		if diag.Summary == "Invalid dynamic block label" && strings.HasPrefix(diag.Detail, "This value is not yet known") {
			d.unknowns = append(d.unknowns, diag)
		} else {
			d.diags = append(d.diags, diag)
		}
	}
	v := schema.Defaults()
	v.header, v.sources, v.scope = header, content.Attributes, d.scope
	for _, field := range schema.Attrs {
		d.attr(v, field)
	}
	for _, n := range schema.Blocks {
		// A block that has an error in its header is not also missing.
		if blocks := content.Blocks.OfType(n.Name); len(blocks) > 0 || !diags.HasErrors() {
			d.nested(v, n, blocks)
		}
	}
	return v
}

func (d *decoder) attr(v *Values, field Field) {
	a := field.declaration()
	if source, ok := v.sources[a.name]; ok {
		raw, diags := source.Expr.Value(d.scope)
		if diags.HasErrors() || !raw.IsNull() {
			v.setOrigin(a.name, Written)
		}
		if d.diags = append(d.diags, diags...); diags.HasErrors() {
			return
		}
		value, err := a.decode(raw)
		if err != nil {
			d.diags = append(d.diags, v.Errorf(field, "Invalid value for "+a.name, "%s", phrase.Sentence(err)))
			return
		}
		if !a.known(value) && !a.late {
			d.unknowns = append(d.unknowns, v.Errorf(field, "Value not known in time",
				"The plan needs %s, but this value is known only after apply. Use a variable or a local.", a.name))
		}
		v.set(a, value)
	}
	if a.required && v.attr(a).IsNull() {
		d.diags = append(d.diags, v.Errorf(field, "Missing required argument", "Set %q here. %s", a.name, a.doc))
	}
}

// decode parses and checks a written value.
func (a *attr) decode(written cty.Value) (cty.Value, error) {
	sensitive := a.exposesSecret(written)
	if sensitive && !a.secret {
		return written, errors.New("this argument takes no sensitive value, for plans and results show it. " +
			"If it is safe to show, wrap it in nonsensitive()")
	}
	plain := written
	if sensitive {
		plain = unmarked(written)
	}
	value, err := a.parse(plain)
	if err != nil && sensitive {
		return value, fmt.Errorf("it must be a %s. %s", a.kind.name, withheldDetail)
	}
	if err == nil && sensitive && isRef(value) {
		return value, errors.New("a sensitive value cannot choose a block, for plans show which it is. Wrap that value in nonsensitive()")
	}
	if err == nil {
		err = a.check(value)
	}
	if !sensitive {
		return value, err
	}
	if value = markLike(value, written); err == nil {
		return value, nil
	}
	// The rule that is broken may have nothing to do with the sensitive part.
	if safe, ok := masked(value); ok && a.check(safe) != nil {
		return value, a.check(safe)
	}
	return value, errors.New(withheldDetail + " " + a.doc)
}

func (a *attr) known(v cty.Value) bool { return a.kind.refs && v.IsKnown() || v.IsWhollyKnown() }

func (a *attr) check(v cty.Value) error {
	if !a.readable(v) {
		return nil
	}
	for _, check := range a.checks {
		if err := check(v); err != nil {
			return err
		}
	}
	return nil
}

func (d *decoder) nested(parent *Values, n *Nested, blocks hcl.Blocks) {
	if len(blocks) == 0 {
		if n.Occurs == Sequence {
			d.diags = append(d.diags, parent.Errorf(nil, "Missing "+n.Name+" block",
				"At least one %s block is required here.%s", n.Name, phrase.Suggest("", n.labels())))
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
		if earlier := first[identity]; earlier != nil && !n.Occurs.repeats() {
			d.diags = append(d.diags, errorf(block.DefRange, "Duplicate "+n.Name+" block",
				"There is already such a block at %s.", earlier.DefRange))
			continue
		}
		first[identity] = block
		body, problem := n.schemaOf(block)
		if problem != nil {
			d.diags = append(d.diags, problem)
			continue
		}
		child := d.child(body, block)
		child.label = label
		children = append(children, child)
	}
	parent.blocks[n.Name] = children
}

// child decodes a nested block. One that refers to nothing is the same for all instances, and so is decoded once.
func (d *decoder) child(schema Block, block *hcl.Block) *Values {
	body, _ := block.Body.(*hclsyntax.Body)
	constant, seen := d.constants[body]
	if constant != nil {
		return constant.Clone()
	}
	v := d.block(schema, block.Body, block.DefRange)
	if !seen && body != nil && d.constants != nil && len(d.diags)+len(d.unknowns) == 0 {
		d.constants[body] = v.Clone()
		visit(body, func(*hclsyntax.ScopeTraversalExpr) { d.constants[body] = nil })
	}
	return v
}

// schemaOf returns the schema that a block's label picks.
func (n *Nested) schemaOf(block *hcl.Block) (Block, *hcl.Diagnostic) {
	if n.Variants == nil {
		return n.Body, nil
	}
	label := block.Labels[0]
	body, ok := n.body(label)
	if !ok {
		return body, errorf(block.LabelRanges[0], "Unknown "+n.Label, "There is no %s %q.%s", n.Label, label, phrase.Suggest(label, n.labels()))
	}
	return body, nil
}
