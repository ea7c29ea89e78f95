package schema

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

type variable struct {
	name             string
	header           hcl.Range
	ty               cty.Type
	typed, sensitive bool
	optional         *typeexpr.Defaults
	fallback         *cty.Value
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
	return v.mark(value), diags
}

func (v *variable) unknown() cty.Value {
	return v.mark(cty.UnknownVal(v.ty.WithoutOptionalAttributesDeep()))
}

func (v *variable) mark(value cty.Value) cty.Value {
	if v.sensitive {
		return MarkSensitive(value)
	}
	return value
}

func (v *variable) howToSet() string {
	return "Set it with -var " + v.name + "=VALUE, a -var-file, or VLAB_VAR_" + v.name + "."
}
