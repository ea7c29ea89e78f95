package schema

import (
	"reflect"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// The limits make a slip end in an error, and not in swap. docs/language.md states them.
const (
	// maxInstances counts the instances of resources and of modules together.
	maxInstances = 100_000
	// maxBlocks counts a module's blocks and locals once for each module block that leads to it.
	maxBlocks      = 100_000
	maxModuleDepth = 16
	maxFileSize    = 1 << 20
	// maxNesting counts open brackets, braces and quotes. maxChain counts the operators and
	// template directives that lead to one place in an expression.
	maxNesting = 100
	maxChain   = 1000
	// maxExponent is binary, and that of a float64.
	maxExponent = 1024
	// maxFailures is how many instances of one block may have errors before the rest are skipped.
	maxFailures = 20
)

// One expression may cost maxCost, where each element of a value that it builds costs one.
const (
	maxCost      = 2_000_000
	turnCost     = 8 // of a for loop
	bytesPerCost = 8
	maxText      = maxCost * bytesPerCost
)

// meter bounds the work of the expression that is being evaluated. It travels in the scope.
type meter struct {
	left int
	// running is set during an expression, so that a template in it draws on the same budget.
	running bool
	// secrets travels along, for the meter sees every value that is built.
	secrets informer
}

// meterName is no identifier, so HCL cannot refer to it.
const meterName = "#meter"

var meterType = cty.Capsule("meter", reflect.TypeFor[meter]())

// newScope returns an outermost scope with a meter of its own.
func newScope() *hcl.EvalContext {
	return &hcl.EvalContext{Variables: map[string]cty.Value{meterName: cty.CapsuleVal(meterType, &meter{})}}
}

func meterOf(scope *hcl.EvalContext) *meter {
	for ; scope != nil; scope = scope.Parent() {
		if value, ok := scope.Variables[meterName]; ok {
			m, _ := value.EncapsulatedValue().(*meter) // the capsule's type says so
			return m
		}
	}
	return &meter{left: maxCost} // HCL evaluates the defaults in a type without a scope
}

// spend reports whether the budget has covered the cost.
func (m *meter) spend(cost int) bool {
	m.left -= cost
	return m.left >= 0
}

// weigh spends what v would cost if none of its parts were shared. A resource counts as one.
func (m *meter) weigh(v cty.Value) bool {
	v, _ = v.Unmark()
	switch {
	case !v.IsKnown() || v.IsNull() || isRef(v):
	case v.Type() == cty.String:
		m.spend(len(v.AsString()) / bytesPerCost)
	case v.Type() == cty.Number && outOfRange(v):
		m.spend(maxCost)
	case v.CanIterateElements():
		for _, element := range v.Elements() {
			if !m.weigh(element) {
				break
			}
		}
	}
	return m.spend(1)
}

// checkFinite refuses what JSON, and so a state or a saved plan, cannot hold.
func checkFinite(v cty.Value, at hcl.Range) hcl.Diagnostics {
	for _, part := range cty.DeepValues(unmarked(v)) {
		if part.RawEquals(cty.PositiveInfinity) || part.RawEquals(cty.NegativeInfinity) {
			return hcl.Diagnostics{errorf(at, "Number out of range", "The value holds an infinite number, as from a division by zero.")}
		}
	}
	return nil
}

func tooLarge(v cty.Value) bool { return !(&meter{left: maxCost}).weigh(v) }

// outOfRange finds numbers whose digits would take hours to write out.
func outOfRange(number cty.Value) bool {
	exponent := number.AsBigFloat().MantExp(nil)
	return exponent > maxExponent || exponent < -maxExponent
}

const tooCostlySummary = "Expression too large"

func tooCostly(at hcl.Range) *hcl.Diagnostic {
	return errorf(at, tooCostlySummary,
		"One expression may build %d values or %d MB of text, or take %d turns of for loops. A number must lie within 1e±308.",
		maxCost, maxText/1_000_000, maxCost/turnCost)
}

// checkNesting comes before the parser, whose recursion would overflow the stack.
func checkNesting(tokens hclsyntax.Tokens) *hcl.Diagnostic {
	// Each open bracket has the length of the chain that leads to it, and that so far inside it.
	type level struct{ outer, chain int }
	open := []level{{}}
	for i, t := range tokens {
		top := &open[len(open)-1]
		switch t.Type {
		case hclsyntax.TokenComma, hclsyntax.TokenEqual:
			top.chain = top.outer
		case hclsyntax.TokenTemplateControl: // there is always an end-of-file token behind it
			switch string(tokens[i+1].Bytes) {
			case "endif", "endfor":
				top.chain = max(top.chain-1, top.outer)
			case "else":
			default:
				top.chain++
			}
		case hclsyntax.TokenOBrack, hclsyntax.TokenQuestion, hclsyntax.TokenBang, hclsyntax.TokenAnd, hclsyntax.TokenOr,
			hclsyntax.TokenPlus, hclsyntax.TokenMinus, hclsyntax.TokenStar, hclsyntax.TokenSlash, hclsyntax.TokenPercent,
			hclsyntax.TokenEqualOp, hclsyntax.TokenNotEqual, hclsyntax.TokenLessThan, hclsyntax.TokenLessThanEq,
			hclsyntax.TokenGreaterThan, hclsyntax.TokenGreaterThanEq:
			top.chain++
		}
		switch t.Type {
		case hclsyntax.TokenOBrace, hclsyntax.TokenOBrack, hclsyntax.TokenOParen, hclsyntax.TokenOQuote,
			hclsyntax.TokenOHeredoc, hclsyntax.TokenTemplateInterp, hclsyntax.TokenTemplateControl:
			open = append(open, level{top.chain, top.chain})
		case hclsyntax.TokenCBrace, hclsyntax.TokenCBrack, hclsyntax.TokenCParen, hclsyntax.TokenCQuote,
			hclsyntax.TokenCHeredoc, hclsyntax.TokenTemplateSeqEnd:
			open = open[:max(len(open)-1, 1)]
		}
		if len(open)-1 > maxNesting || top.chain > maxChain {
			return errorf(t.Range, "Nested too deeply",
				"At most %d brackets, braces and quotes may be open at once, and an expression may chain %d operators.", maxNesting, maxChain)
		}
	}
	return nil
}
