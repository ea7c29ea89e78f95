package schema

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"vlab/schema/internal/conversion"
)

// preconverted stands where HCL is going to convert a value to a collection, which takes it quadratic time.
type preconverted struct {
	wrapper
	to cty.Type
}

// Value implements [hcl.Expression].
func (p preconverted) Value(scope *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	value, diags := p.Expression.Value(scope)
	return conversion.Ahead(value, p.to), diags
}

// preconvertArguments covers the parameters that are collections.
func preconvertArguments(call *hclsyntax.FunctionCallExpr, f function.Function) {
	params := f.Params()
	for i, arg := range call.Args {
		param := f.VarParam()
		if i < len(params) {
			param = &params[i]
		}
		if expanded := call.ExpandFinal && i == len(call.Args)-1; param != nil && param.Type.IsCollectionType() && !expanded {
			call.Args[i] = preconverted{wrap(arg), param.Type}
		}
	}
}

// preconvertBranch covers one branch of a conditional, if the other is [] or {}.
func preconvertBranch(branch, other hclsyntax.Expression) hclsyntax.Expression {
	switch other := other.(type) {
	case *hclsyntax.TupleConsExpr:
		if len(other.Exprs) == 0 {
			return preconverted{wrap(branch), cty.List(cty.DynamicPseudoType)}
		}
	case *hclsyntax.ObjectConsExpr:
		if len(other.Items) == 0 {
			return preconverted{wrap(branch), cty.Map(cty.DynamicPseudoType)}
		}
	}
	return branch
}
