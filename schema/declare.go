package schema

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"vlab/internal/phrase"
)

func newModule(dir string, call *node) *module {
	m := &module{dir: dir, call: call, named: map[Addr]*node{}, variables: map[string]*variable{}}
	m.done = &node{role: doneRole, module: m}
	return m
}

func (l *loader) declareModule(m *module, bodies []*hclsyntax.Body) {
	top := &hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{{Type: "locals"}, {Type: "resource", LabelNames: []string{"type", "name"}}}}
	for _, name := range append([]string{"variable", outputRoot, moduleRoot}, slices.Sorted(maps.Keys(l.types))...) {
		top.Blocks = append(top.Blocks, hcl.BlockHeaderSchema{Type: name, LabelNames: []string{"name"}})
	}
	for _, body := range bodies {
		content, diags := body.Content(top)
		l.keep(diags)
		for _, block := range content.Blocks {
			if !l.full() {
				l.declare(m, block)
			}
		}
	}
	l.nodes = append(l.nodes, m.done)
}

func (l *loader) declare(m *module, block *hcl.Block) {
	if len(block.Labels) > 0 && !validName(block.Labels[0]) {
		l.errorf(block.LabelRanges[0], "Invalid name",
			"A name starts with a letter or an underscore, and has only letters, digits, underscores and dashes.")
		return
	}
	switch block.Type {
	case "resource":
		l.errorf(block.TypeRange, "Unsupported block type", "Leave out the word resource: write %s %q.", block.Labels[0], block.Labels[1])
	case "variable":
		l.declareVariable(m, block)
	case "locals":
		attrs, diags := block.Body.JustAttributes()
		l.keep(diags)
		for _, a := range inOrder(attrs) {
			l.add(&node{role: localRole, addr: Addr{Type: localRoot, Name: a.Name}, module: m, header: a.NameRange, expr: a.Expr})
		}
	case outputRoot:
		l.declareOutput(m, block)
	case moduleRoot:
		l.declareCall(m, block)
	default:
		n := blockNode(resourceRole, m, block)
		n.typ, n.body = l.types[block.Type], l.metaArguments(n, block.Body)
		n.static = l.keep(checkNames(n.typ.Args, n.body))
		visit(block.Body.(*hclsyntax.Body), func(inner *hclsyntax.Block) { n.static = n.static && inner.Type != "dynamic" })
		l.add(n)
	}
}

func blockNode(r role, m *module, block *hcl.Block) *node {
	return &node{role: r, addr: Addr{Type: block.Type, Name: block.Labels[0]}, module: m, header: block.DefRange}
}

func inOrder(attrs hcl.Attributes) []*hcl.Attribute {
	return slices.SortedFunc(maps.Values(attrs), func(a, b *hcl.Attribute) int { return compareRanges(a.Range, b.Range) })
}

// add reports whether the node's name was still free.
func (l *loader) add(n *node) bool {
	if earlier, ok := n.module.named[n.addr]; ok {
		l.errorf(n.header, "Duplicate name", "%s is already declared at %s.", n.addr, earlier.header)
		return false
	}
	n.module.named[n.addr], l.nodes = n, append(l.nodes, n)
	return true
}

func (l *loader) declareOutput(m *module, block *hcl.Block) {
	content, diags := block.Body.Content(&hcl.BodySchema{Attributes: []hcl.AttributeSchema{
		{Name: "value", Required: true}, {Name: "description"}, {Name: "sensitive"}, {Name: "depends_on"},
	}})
	l.keep(diags)
	n := blockNode(outputRole, m, block)
	if value, ok := content.Attributes["value"]; ok {
		n.expr = value.Expr
	}
	l.constant(content.Attributes["description"], cty.StringVal(""))
	n.sensitive = l.constant(content.Attributes["sensitive"], cty.False).True()
	n.dependsOn = l.traversals(content.Attributes["depends_on"])
	l.add(n)
}

// constant returns the value of an optional attribute that must be a literal of the fallback's type.
func (l *loader) constant(a *hcl.Attribute, fallback cty.Value) cty.Value {
	if a == nil {
		return fallback
	}
	value, diags := evaluateConstant(a.Expr)
	if !l.keep(diags) || value.IsNull() {
		return fallback
	}
	value, err := convert.Convert(value, fallback.Type())
	if err != nil {
		l.errorf(a.Expr.Range(), "Invalid value for "+a.Name, "%s", phrase.Sentence(err))
		return fallback
	}
	return value
}

func evaluateConstant(expr hcl.Expression) (cty.Value, hcl.Diagnostics) {
	if _, native := expr.(guarded); !native {
		return expr.Value(nil) // with a scope, JSON would read its strings as templates
	}
	if refs := expr.Variables(); len(refs) > 0 {
		return cty.DynamicVal, hcl.Diagnostics{errorf(refs[0].SourceRange(), "Reference not allowed",
			"This value must be written out. If this is text, put it in quotes.")}
	}
	return expr.Value(newScope())
}

// metaArguments reads count, for_each and depends_on, and returns the rest of the body.
func (l *loader) metaArguments(n *node, body hcl.Body) hcl.Body {
	meta, rest, diags := body.PartialContent(&hcl.BodySchema{
		Attributes: []hcl.AttributeSchema{{Name: "count"}, {Name: "for_each"}, {Name: "depends_on"}},
	})
	l.keep(diags)
	if a, ok := meta.Attributes["count"]; ok {
		n.count = a.Expr
	}
	if a, ok := meta.Attributes["for_each"]; ok {
		if n.forEach = a.Expr; n.count != nil {
			l.errorf(a.NameRange, "Both count and for_each", "A block takes one or the other.")
			n.unresolved = append(n.unresolved, countRoot)
		}
	}
	n.dependsOn = l.traversals(meta.Attributes["depends_on"])
	return rest
}

func (l *loader) traversals(list *hcl.Attribute) (all []hcl.Traversal) {
	if list == nil {
		return nil
	}
	exprs, diags := hcl.ExprList(list.Expr)
	if diags.HasErrors() {
		l.errorf(list.Expr.Range(), "Invalid depends_on", "It must be a list in brackets, such as [module.base].")
	}
	for _, expr := range exprs {
		if t, diags := hcl.AbsTraversalForExpr(expr); diags.HasErrors() {
			l.errorf(expr.Range(), "Invalid depends_on", "Each item names a block or one of its instances, with no quotes and no computed key.")
		} else {
			all = append(all, t)
		}
	}
	return all
}

// checkNames finds arguments and blocks that do not exist, also in a block that has no instance.
// A walk words these errors in the same way, so [Tidy] shows them once.
func checkNames(schema Block, body hcl.Body) hcl.Diagnostics {
	s := schema.hclSchema()
	s.Blocks = append(s.Blocks, hcl.BlockHeaderSchema{Type: "dynamic", LabelNames: []string{"type"}})
	content, diags := body.Content(s)
	for _, n := range schema.Blocks {
		for _, block := range content.Blocks.OfType(n.Name) {
			if inner, d := n.schemaOf(block); d != nil {
				diags = append(diags, d)
			} else {
				diags = append(diags, checkNames(inner, block.Body)...)
			}
		}
	}
	return diags
}
