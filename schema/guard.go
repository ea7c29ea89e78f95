package schema

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"vlab/schema/internal/funcs"
)

// wrapper stands in the syntax tree in place of an expression. To HCL's analyses it looks like a
// pair of parentheses.
type wrapper struct{ *hclsyntax.ParenthesesExpr }

func wrap(expr hclsyntax.Expression) wrapper {
	return wrapper{&hclsyntax.ParenthesesExpr{Expression: expr, SrcRange: expr.Range()}}
}

// UnwrapExpression lets HCL see a type, a list or a keyword through the wrapper.
func (w wrapper) UnwrapExpression() hcl.Expression { return w.Expression }

// guarded is around every outermost expression, so that it also works where HCL evaluates one
// itself, as in a dynamic block. It bounds the work, keeps sensitive values out of the diagnostics,
// and adds hints to them.
type guarded struct {
	wrapper
	// flaws are the errors that need no evaluation.
	flaws hcl.Diagnostics
}

// guardAll guards each attribute in a body, and returns their flaws.
func guardAll(body *hclsyntax.Body, known funcs.Table) (flaws hcl.Diagnostics) {
	for _, a := range body.Attributes {
		g := guard(a.Expr, known)
		if a.Expr = g; a.Name != "type" { // list(string) only looks like a call
			flaws = append(flaws, g.flaws...)
		}
	}
	for _, block := range body.Blocks {
		flaws = append(flaws, guardAll(block.Body, known)...)
	}
	return flaws
}

// guard also meters the places inside expr where values can grow. Only the known functions may be called.
func guard(expr hclsyntax.Expression, known funcs.Table) guarded {
	flaws := hclsyntax.VisitAll(expr, func(n hclsyntax.Node) hcl.Diagnostics {
		switch n := n.(type) {
		case *hclsyntax.ForExpr:
			n.CollExpr, n.ValExpr, n.KeyExpr, n.CondExpr = loop{wrap(n.CollExpr)}, weighed(n.ValExpr), weighed(n.KeyExpr), weighed(n.CondExpr)
		case *hclsyntax.TemplateExpr:
			n.Parts = mapSlice(n.Parts, func(part hclsyntax.Expression) hclsyntax.Expression {
				if _, literal := part.(*hclsyntax.LiteralValueExpr); literal {
					return part
				}
				return weight{wrap(part)}
			})
		case *hclsyntax.FunctionCallExpr:
			n.Args = mapSlice(n.Args, weighed)
			if f, ok := known[n.Name]; ok {
				preconvertArguments(n, f)
			}
			return checkFunction(n, known)
		case *hclsyntax.ConditionalExpr:
			n.TrueResult, n.FalseResult = preconvertBranch(n.TrueResult, n.FalseResult), preconvertBranch(n.FalseResult, n.TrueResult)
		case *hclsyntax.LiteralValueExpr:
			if n.Val.Type() == cty.Number && n.Val.IsKnown() && outOfRange(n.Val) {
				return hcl.Diagnostics{errorf(n.Range(), "Number out of range", "A number must lie within 1e±308.")}
			}
		}
		return nil
	})
	return guarded{wrap(expr), flaws}
}

// Value implements [hcl.Expression]. The scope must descend from [newScope].
func (g guarded) Value(scope *hcl.EvalContext) (value cty.Value, diags hcl.Diagnostics) {
	if g.flaws.HasErrors() {
		return cty.DynamicVal, slices.Clone(g.flaws)
	}
	m := meterOf(scope)
	if !m.running {
		m.running, m.left = true, maxCost
		defer func() { m.running = false }()
	}
	// cty panics on some values that HCL passes it unchecked, such as infinities.
	defer func() {
		if recover() != nil {
			value, diags = cty.DynamicVal, hcl.Diagnostics{errorf(g.Range(), "Invalid expression", "It cannot be evaluated with these values.")}
		}
	}()
	// The meter has the last word, for try and can swallow errors.
	if value, diags = weighed(g.Expression).Value(scope); m.left < 0 {
		return cty.DynamicVal, hcl.Diagnostics{tooCostly(g.Range())}
	}
	if diags.HasErrors() {
		return cty.DynamicVal, explain(g.Expression, scope, diags)
	}
	return value, diags
}

// ExprList guards the items of a list that HCL takes apart, as it does a dynamic block's labels.
func (g guarded) ExprList() []hcl.Expression {
	list, ok := g.Expression.(*hclsyntax.TupleConsExpr)
	if !ok {
		return nil
	}
	return mapSlice(list.Exprs, func(item hclsyntax.Expression) hcl.Expression { return guarded{wrap(item), g.flaws} })
}

// weight pays for the size of its value.
type weight struct{ wrapper }

// weighed leaves alone what builds no value, so that a lookup in a large map stays cheap.
func weighed(expr hclsyntax.Expression) hclsyntax.Expression {
	if expr == nil || isLookup(expr) {
		return expr
	}
	return weight{wrap(expr)}
}

func isLookup(expr hclsyntax.Expression) bool {
	switch expr := expr.(type) {
	case *hclsyntax.ScopeTraversalExpr:
		return true
	case *hclsyntax.RelativeTraversalExpr:
		return isLookup(expr.Source)
	case *hclsyntax.IndexExpr:
		return isLookup(expr.Collection)
	default:
		return false
	}
}

// Value implements [hcl.Expression].
func (w weight) Value(scope *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	return w.pay(scope, (*meter).weigh)
}

// loop is the collection of a for expression, and pays for its turns in advance.
type loop struct{ wrapper }

// Value implements [hcl.Expression].
func (l loop) Value(scope *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	return l.pay(scope, func(m *meter, v cty.Value) bool {
		v, _ = v.Unmark()
		return !v.IsKnown() || v.IsNull() || !v.CanIterateElements() || m.spend(turnCost*v.LengthInt())
	})
}

// pay evaluates the expression. Once the budget is spent it returns unknown values, which end the
// enclosing expression quickly and quietly.
func (w wrapper) pay(scope *hcl.EvalContext, charge func(*meter, cty.Value) bool) (cty.Value, hcl.Diagnostics) {
	m := meterOf(scope)
	if m.left < 0 {
		return cty.DynamicVal, nil
	}
	value, diags := w.Value(scope)
	if !charge(m, value) {
		return cty.DynamicVal, nil
	}
	m.secrets.computed(value)
	return value, diags
}
