package schema

import (
	"cmp"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"vlab/internal/phrase"
)

type variable struct {
	name     string
	header   hcl.Range
	ty       cty.Type
	typed    bool
	optional *typeexpr.Defaults
	fallback *cty.Value
}

func (c *Config) declareVariable(block *hcl.Block) hcl.Diagnostics {
	content, diags := block.Body.Content(&hcl.BodySchema{
		Attributes: []hcl.AttributeSchema{{Name: "type"}, {Name: "default"}, {Name: "description"}},
	})
	v := &variable{name: block.Labels[0], header: block.DefRange, ty: cty.DynamicPseudoType}
	if earlier, ok := c.variables[v.name]; ok {
		return append(diags, errorf(v.header, "Duplicate name", "var.%s is already declared at %s.", v.name, earlier.header))
	}
	c.variables[v.name] = v
	if a, ok := content.Attributes["type"]; ok {
		var typeDiags hcl.Diagnostics
		v.ty, v.optional, typeDiags = typeexpr.TypeConstraintWithDefaults(a.Expr)
		v.typed, diags = true, append(diags, typeDiags...)
	}
	if a, ok := content.Attributes["default"]; ok {
		value, valueDiags := v.evaluate(a.Expr)
		v.fallback, diags = &value, append(diags, valueDiags...)
	}
	return diags
}

// evaluate returns the value of a constant expression in the variable's type.
func (v *variable) evaluate(expr hcl.Expression) (cty.Value, hcl.Diagnostics) {
	value, diags := expr.Value(nil)
	if diags.HasErrors() {
		return cty.UnknownVal(v.ty), diags
	}
	if v.optional != nil && !value.IsNull() {
		value = v.optional.Apply(value)
	}
	value, err := convert.Convert(value, v.ty)
	if err != nil {
		return cty.UnknownVal(v.ty), append(diags, errorf(expr.Range(), "Invalid value for var."+v.name,
			"Its type is %s: %s.", typeexpr.TypeString(v.ty), err))
	}
	return value, diags
}

// Input sets variables from outside the lab: one by Name and Text, or all that a File assigns.
type Input struct {
	Name, Text string
	File       string
	// Ambient inputs, such as those from the environment, may be meant for another lab.
	Ambient bool
}

// Variables holds the values of a lab's variables.
type Variables struct {
	values map[string]cty.Value
	unset  []*variable
}

// Unset returns an error for each variable that has no value. [Config.Walk] skips what needs them.
func (vars Variables) Unset() hcl.Diagnostics {
	return mapSlice(vars.unset, func(v *variable) *hcl.Diagnostic {
		return errorf(v.header, "No value for var."+v.name,
			"It has no default. Set it with -var %s=VALUE, a -var-file, or VLAB_VAR_%[1]s.", v.name)
	})
}

// Bind gives each variable the last of the inputs that sets it, or else its default.
func (c *Config) Bind(inputs []Input) (Variables, hcl.Diagnostics) {
	var diags hcl.Diagnostics
	vars := Variables{values: map[string]cty.Value{}}
	set := func(name string, at hcl.Range, expr func(*variable) (hcl.Expression, hcl.Diagnostics)) {
		v, ok := c.variables[name]
		if !ok {
			diags = append(diags, errorf(at, "Value for an undeclared variable",
				"The lab has no variable %q.%s", name, phrase.Suggest(name, c.names(varRoot))))
			return
		}
		e, exprDiags := expr(v)
		if diags = append(diags, exprDiags...); !exprDiags.HasErrors() {
			vars.values[name], exprDiags = v.evaluate(e)
			diags = append(diags, exprDiags...)
		}
	}
	for _, in := range inputs {
		if in.File == "" {
			if !in.Ambient || c.variables[in.Name] != nil {
				set(in.Name, hcl.Range{}, func(v *variable) (hcl.Expression, hcl.Diagnostics) { return c.parseText(v, in.Text) })
			}
			continue
		}
		body, fileDiags := c.parse(in.File)
		if diags = append(diags, fileDiags...); fileDiags.HasErrors() {
			continue
		}
		attrs, attrDiags := body.JustAttributes()
		diags = append(diags, attrDiags...)
		for name, a := range attrs {
			set(name, a.NameRange, func(*variable) (hcl.Expression, hcl.Diagnostics) { return a.Expr, nil })
		}
	}
	for _, v := range slices.SortedFunc(maps.Values(c.variables), func(a, b *variable) int { return cmp.Compare(a.name, b.name) }) {
		switch _, ok := vars.values[v.name]; {
		case ok:
		case v.fallback != nil:
			vars.values[v.name] = *v.fallback
		default:
			vars.values[v.name], vars.unset = cty.UnknownVal(v.ty.WithoutOptionalAttributesDeep()), append(vars.unset, v)
		}
	}
	return vars, diags
}

// parseText takes text from the command line literally, unless the variable's type needs HCL.
func (c *Config) parseText(v *variable, text string) (hcl.Expression, hcl.Diagnostics) {
	if !v.typed || v.ty.IsPrimitiveType() {
		return hcl.StaticExpr(cty.StringVal(text), v.header), nil
	}
	name := "<value for var." + v.name + ">"
	c.files[name] = &hcl.File{Bytes: []byte(text)}
	return hclsyntax.ParseExpression([]byte(text), name, hcl.InitialPos)
}
