package schema

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function/stdlib"

	"vlab/schema/internal/conversion"
	"vlab/schema/internal/funcs"
)

// dice makes random types, and values that mostly fit them.
type dice struct{ *rand.Rand }

func (d dice) ty(depth int) cty.Type {
	if depth == 0 {
		return []cty.Type{cty.String, cty.String, cty.Number, cty.Bool, cty.DynamicPseudoType}[d.IntN(5)]
	}
	switch inner := d.ty(d.IntN(depth)); d.IntN(5) {
	case 0, 1:
		return cty.List(inner)
	case 2:
		return cty.Set(inner)
	case 3:
		return cty.Map(inner)
	default:
		return cty.ObjectWithOptionalAttrs(map[string]cty.Type{"a": inner, "b": d.ty(d.IntN(depth))}, []string{"b"})
	}
}

// near returns a value as HCL would give it for a type. Some parts are null, unknown, sensitive, converted already or wrong.
func (d dice) near(ty cty.Type) cty.Value {
	switch d.IntN(40) {
	case 0:
		return cty.NullVal(cty.DynamicPseudoType)
	case 1:
		return cty.NullVal(d.near(ty).Type())
	case 2:
		return cty.DynamicVal
	case 3:
		return cty.UnknownVal(d.near(ty).Type())
	case 4, 5, 6:
		return MarkSensitive(d.near(ty))
	case 7:
		return d.near(d.ty(d.IntN(2)))
	case 8, 9, 10:
		if v, problem := attempt(func() (cty.Value, error) { return convert.Convert(d.near(ty), ty) }); problem == "" {
			return v
		}
	}
	switch {
	case ty.IsListType() || ty.IsSetType():
		return cty.TupleVal(mapSlice(make([]int, d.IntN(4)), func(int) cty.Value { return d.near(ty.ElementType()) }))
	case ty.IsMapType() || ty.IsObjectType():
		attrs := map[string]cty.Value{}
		for _, name := range []string{"a", "b", "c"}[:d.IntN(4)] {
			switch {
			case ty.IsMapType():
				attrs[name] = d.near(ty.ElementType())
			case ty.HasAttribute(name):
				attrs[name] = d.near(ty.AttributeType(name))
			default:
				attrs[name] = cty.True
			}
		}
		return cty.ObjectVal(attrs)
	case ty == cty.Bool:
		return cty.BoolVal(d.IntN(2) == 0)
	}
	return []cty.Value{cty.StringVal("1"), cty.StringVal("1"), cty.StringVal("2"), cty.StringVal("x"), cty.NumberIntVal(1), cty.Zero, cty.Zero.Negate()}[d.IntN(7)]
}

// attempt also survives the values on which cty panics.
func attempt(f func() (cty.Value, error)) (v cty.Value, problem string) {
	defer func() {
		if recover() != nil {
			problem = "panic"
		}
	}()
	v, err := f()
	if err != nil {
		problem, _, _ = strings.Cut(err.Error(), "\ngoroutine ") // a function's panic has its stack
		return cty.NilVal, problem
	}
	return v, ""
}

// agree reports whether the two succeeded. cty goes through some maps in any order, so it gets several chances to say the same.
func agree(t *testing.T, what string, ours, theirs func() (cty.Value, error)) bool {
	t.Helper()
	got, problem := attempt(ours)
	for chances := 100; ; chances-- {
		want, wantProblem := attempt(theirs)
		if wantProblem == "panic" || problem == wantProblem && (problem != "" || got.RawEquals(want)) {
			return wantProblem == ""
		}
		if chances == 0 {
			t.Errorf("%s\n got %#v %s\nwant %#v %s", what, got, problem, want, wantProblem)
			return false
		}
	}
}

func TestConversionsAreThoseOfCty(t *testing.T) {
	const rounds = 5000
	d, direct := dice{rand.New(rand.NewPCG(1, 2))}, 0
	for i := 0; i < rounds && !t.Failed(); i++ {
		ty := d.ty(3)
		v := d.near(ty)
		if agree(t, fmt.Sprintf("%#v to %#v", v, ty),
			func() (cty.Value, error) { return conversion.To(v, ty) }, func() (cty.Value, error) { return convert.Convert(v, ty) }) {
			if _, ok := conversion.Try(v, ty); ok {
				direct++
			}
		}
	}
	if direct < rounds/3 {
		t.Errorf("only %d of %d values were converted element by element", direct, rounds)
	}
}

func TestExpressionsOverCollectionsGiveWhatHCLAndCtyGive(t *testing.T) {
	ours := functions(nil, nil)
	theirs := maps.Clone(ours)
	maps.Copy(theirs, funcs.Table{
		"tolist": stdlib.MakeToFunc(cty.List(cty.DynamicPseudoType)), "toset": stdlib.MakeToFunc(cty.Set(cty.DynamicPseudoType)),
		"tomap": stdlib.MakeToFunc(cty.Map(cty.DynamicPseudoType)), "distinct": stdlib.DistinctFunc, "setproduct": stdlib.SetProductFunc,
		"concat": stdlib.ConcatFunc, "setunion": stdlib.SetUnionFunc,
	})
	d := dice{rand.New(rand.NewPCG(3, 4))}
	for _, text := range []string{
		`tolist(l)`, `toset(l)`, `tomap(m)`, `tolist(m)`, `distinct(l)`, `setproduct(known, ["a"])`, `setunion(l, l)`, `setunion([l, l]...)`, `sort(l)`,
		`concat(l, l)`, `concat(try(tolist(l), l), try(tolist(l), l))`,
		`join(",", l, l)`, `chunklist(l, 2)`, `transpose(m)`, `true ? l : []`, `false ? l : []`, `false ? {} : m`, `unknown ? l : []`, `true ? m : []`,
	} {
		parse := func() hclsyntax.Expression {
			expr, _ := hclsyntax.ParseExpression([]byte(text), "", hcl.InitialPos)
			return expr
		}
		guarded, plain, valid := guard(parse(), ours).Expression, parse(), 0
		for i := 0; i < 300 && !t.Failed(); i++ {
			element := d.ty(d.IntN(2))
			vars := map[string]cty.Value{"l": d.near(cty.List(element)), "m": d.near(cty.Map(element)), "unknown": cty.UnknownVal(cty.Bool)}
			if vars["known"] = vars["l"]; !vars["l"].IsKnown() { // its bound makes any other wholly unknown
				vars["known"] = cty.EmptyTupleVal
			}
			evaluate := func(expr hcl.Expression, table funcs.Table) func() (cty.Value, error) {
				return func() (cty.Value, error) {
					v, diags := expr.Value(&hcl.EvalContext{Variables: vars, Functions: table})
					return v, funcs.Clause(diags)
				}
			}
			if agree(t, fmt.Sprintf("%s with %#v", text, vars), evaluate(guarded, ours), evaluate(plain, theirs)) {
				valid++
			}
		}
		if valid == 0 && !t.Failed() {
			t.Errorf("%s never had a value", text)
		}
	}
}
