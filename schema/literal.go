package schema

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
)

// Literal returns the body of a block in HCL, with the values of the arguments that the user gave. It is not formatted.
// A comment takes the place of a sensitive value, and of each argument that is named. The block must name no resource.
func (v *Values) Literal(withheld ...string) string {
	var b strings.Builder
	for _, field := range v.schema.Attrs {
		switch a := field.declaration(); {
		case !v.Given(field):
		case IsSensitive(v.attr(a)) || slices.Contains(withheld, a.name):
			b.WriteString("# Add " + a.name + " here. It may hold a secret, so it is not shown.\n")
		default:
			b.WriteString(a.name + " = " + string(hclwrite.TokensForValue(v.attr(a)).Bytes()) + "\n")
		}
	}
	for _, n := range v.schema.Blocks {
		for _, child := range v.blocks[n.Name] {
			if body := child.Literal(withheld...); body != "" {
				b.WriteString(n.Name + " {\n" + body + "}\n")
			}
		}
	}
	return b.String()
}

// Derive reads the body of a block that a program has written from another's values. A reference is the other's argument
// of that name, and so is a secret in a nested block. Errors about what the two share point into the other.
func (b Block) Derive(body string, from *Values) (*Values, hcl.Diagnostics) {
	file, diags := parseFile("", []byte(body))
	if diags.HasErrors() {
		return nil, diags
	}
	syntax := syntaxOf(file)
	for _, field := range b.Attrs {
		if a := field.declaration(); a.kind.refs && syntax.Attributes[a.name] != nil {
			syntax.Attributes[a.name].Expr = &hclsyntax.LiteralValueExpr{Val: from.attr(a)}
		}
	}
	d := decoder{scope: newScope()}
	v := d.block(b, syntax, from.header)
	v.inherit(from)
	return v, append(d.diags, d.unknowns...)
}

func (v *Values) inherit(from *Values) {
	v.header, v.sources, v.scope = from.header, from.sources, from.scope
	for _, field := range v.schema.Attrs {
		if a := field.declaration(); from.Given(field) && a.secret {
			v.set(a, from.attr(a))
			v.setOrigin(a.name, Written)
		}
	}
	for name, children := range v.blocks {
		for i, child := range children[:min(len(children), len(from.blocks[name]))] {
			child.inherit(from.blocks[name][i])
		}
	}
}
