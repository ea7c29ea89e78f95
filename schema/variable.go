package schema

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"vlab/schema/internal/conversion"
)

type variable struct {
	name, description string
	header            hcl.Range

	ty                         cty.Type
	optional                   *typeexpr.Defaults
	typed, sensitive, nullable bool
	fallback                   *cty.Value
	rules                      []rule

	// input is the node that has the value before the rules have seen it.
	input *node
}

// rule is a validation block.
type rule struct {
	condition, message hcl.Expression
}

func (l *loader) declareVariable(m *module, block *hcl.Block) {
	content, diags := block.Body.Content(&hcl.BodySchema{
		Attributes: []hcl.AttributeSchema{{Name: "type"}, {Name: "default"}, {Name: "description"}, {Name: "sensitive"}, {Name: "nullable"}},
		Blocks:     []hcl.BlockHeaderSchema{{Type: "validation"}},
	})
	l.keep(diags)
	v := &variable{
		name: block.Labels[0], header: block.DefRange, ty: cty.DynamicPseudoType,
		description: l.constant(content.Attributes["description"], cty.StringVal("")).AsString(),
		sensitive:   l.constant(content.Attributes["sensitive"], cty.False).True(),
		nullable:    l.constant(content.Attributes["nullable"], cty.True).True(),
	}
	if m.call != nil && slices.Contains([]string{"source", "count", "for_each", "depends_on"}, v.name) {
		l.errorf(block.LabelRanges[0], "Invalid name", "%s has a meaning of its own in a module block. Choose another name.", v.name)
	}
	if a, ok := content.Attributes["type"]; ok {
		v.ty, v.optional, diags = typeexpr.TypeConstraintWithDefaults(a.Expr)
		v.typed = l.keep(diags)
	}
	if a, ok := content.Attributes["default"]; ok {
		value, diags := v.evaluate(a.Expr)
		v.fallback = &value
		l.keep(diags)
	}
	for _, validation := range content.Blocks {
		content, diags := validation.Body.Content(&hcl.BodySchema{
			Attributes: []hcl.AttributeSchema{{Name: "condition", Required: true}, {Name: "error_message", Required: true}},
		})
		if l.keep(diags) {
			v.rules = append(v.rules, rule{content.Attributes["condition"].Expr, content.Attributes["error_message"].Expr})
		}
	}

	addr := Addr{Type: varRoot, Name: v.name}
	if !l.add(&node{role: variableRole, addr: addr, module: m, header: v.header, variable: v}) {
		return
	}
	v.input = &node{role: inputRole, addr: addr, module: m, child: m, header: v.header, variable: v}
	if m.call != nil {
		v.input.module = m.call.module
	}
	m.variables[v.name], l.nodes = v, append(l.nodes, v.input)
}

// evaluate returns the value of a constant expression in the variable's type.
func (v *variable) evaluate(expr hcl.Expression) (cty.Value, hcl.Diagnostics) {
	value, diags := evaluateConstant(expr)
	if diags.HasErrors() {
		return v.unknown(), v.censor(diags)
	}
	if tooLarge(value) {
		return v.unknown(), hcl.Diagnostics{tooCostly(expr.Range())}
	}
	if diags := checkFinite(value, expr.Range()); diags.HasErrors() {
		return v.unknown(), diags
	}
	return v.accept(value, expr.Range())
}

// accept converts a value that is given at a place to the variable's type.
func (v *variable) accept(given cty.Value, at hcl.Range) (cty.Value, hcl.Diagnostics) {
	refuse := func(format string, args ...any) (cty.Value, hcl.Diagnostics) {
		return v.unknown(), hcl.Diagnostics{errorf(at, "Invalid value for var."+v.name, format, args...)}
	}
	switch {
	case !given.IsNull() && v.optional != nil:
		given = v.optional.Apply(given)
	case !given.IsNull() || v.nullable:
	case v.fallback == nil:
		return refuse("It must not be null, for the variable has nullable = false.")
	default:
		return *v.fallback, nil
	}
	value, err := conversion.To(given, v.ty)
	switch {
	case err != nil && (v.sensitive || IsSensitive(given)):
		return refuse("Its type is %s. %s", typeexpr.TypeString(v.ty), withheldDetail)
	case err != nil:
		return refuse("Its type is %s: %s.", typeexpr.TypeString(v.ty), err)
	case v.typed && tooLarge(value):
		return v.unknown(), hcl.Diagnostics{tooCostly(at)}
	default:
		return v.mark(value), nil
	}
}

// censor keeps errors in the text of a sensitive value from quoting it.
func (v *variable) censor(diags hcl.Diagnostics) hcl.Diagnostics {
	if !v.sensitive {
		return diags
	}
	return mapSlice(diags, func(d *hcl.Diagnostic) *hcl.Diagnostic {
		return &hcl.Diagnostic{Severity: d.Severity, Summary: d.Summary + " in var." + v.name, Detail: withheldDetail, Subject: d.Subject}
	})
}

func (v *variable) takesExpression() bool { return v.typed && !v.ty.IsPrimitiveType() }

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

// check lets an unknown condition pass. A later walk will know it.
func (r rule) check(name string, scope *hcl.EvalContext) hcl.Diagnostics {
	holds, diags := r.condition.Value(scope)
	if diags.HasErrors() {
		return diags
	}
	switch holds, err := convert.Convert(unmarked(holds), cty.Bool); {
	case err != nil || holds.IsNull():
		return hcl.Diagnostics{errorf(r.condition.Range(), "Invalid condition", "It must be true or false.")}
	case !holds.IsKnown() || holds.True():
		return nil
	}
	detail := "It does not meet this condition."
	message, diags := r.message.Value(scope)
	if IsSensitive(message) {
		detail += " The error_message is not shown, because it holds a sensitive value."
	} else if text, err := convert.Convert(message, cty.String); err == nil && text.IsKnown() && !text.IsNull() {
		detail = cmp.Or(strings.TrimSpace(text.AsString()), detail)
	}
	d := errorf(r.condition.Range(), "Invalid value for "+name, "%s", detail)
	d.Expression, d.EvalContext = r.condition, scope
	return append(diags, d)
}
