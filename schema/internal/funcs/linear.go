package funcs

import (
	"slices"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"

	"vlab/schema/internal/conversion"
)

// These give what cty's own functions do, which take quadratic time.

// around returns a function with the parameters of f. Its arguments reach impl as they are, also if unknown, null or marked.
func around(f function.Function, impl func(args []cty.Value) (cty.Value, error)) function.Function {
	open := func(p *function.Parameter) {
		p.AllowNull, p.AllowUnknown, p.AllowDynamicType, p.AllowMarked = true, true, true, true
	}
	params, rest := f.Params(), f.VarParam()
	for i := range params {
		open(&params[i])
	}
	if rest != nil {
		open(rest)
	}
	return function.New(&function.Spec{
		Params: params, VarParam: rest,
		Type: function.StaticReturnType(cty.DynamicPseudoType),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) { return impl(args) },
	})
}

func toCollection(ty cty.Type) function.Function {
	f := stdlib.MakeToFunc(ty)
	return around(f, func(args []cty.Value) (cty.Value, error) {
		plain, marks := args[0].UnmarkDeep()
		if converted := conversion.Ahead(plain, ty); converted.Type().IsCollectionType() && !plain.Type().IsCollectionType() {
			return converted.WithMarks(marks), nil
		}
		return f.Call(args)
	})
}

func setProduct() function.Function {
	return around(stdlib.SetProductFunc, func(args []cty.Value) (cty.Value, error) {
		lists := make([]cty.Value, len(args))
		for i, arg := range args {
			lists[i] = conversion.Ahead(arg, cty.List(cty.DynamicPseudoType))
		}
		return stdlib.SetProductFunc.Call(lists)
	})
}

// joining returns f, which puts the elements of all its arguments together, for a call with thousands of those.
func joining(f function.Function, is func(cty.Type) bool, join func([]cty.Value) cty.Value) function.Function {
	return around(f, func(args []cty.Value) (cty.Value, error) {
		var items []cty.Value
		for _, arg := range args {
			if !is(arg.Type()) || !arg.Type().Equals(args[0].Type()) || arg.IsMarked() || arg.IsNull() || !arg.IsKnown() {
				return f.Call(args)
			}
			items = append(items, arg.AsValueSlice()...)
		}
		if items == nil {
			return f.Call(args)
		}
		return join(items), nil
	})
}

func distinct() function.Function {
	return around(stdlib.DistinctFunc, func(args []cty.Value) (cty.Value, error) {
		list, marks := args[0].UnmarkDeep()
		if list.IsNull() || !list.IsWhollyKnown() || list.LengthInt() == 0 {
			return stdlib.DistinctFunc.Call(args)
		}
		var kept []cty.Value
		seen := valueSet{}
		for _, item := range list.Elements() {
			if !seen.has(item) {
				seen.add(item)
				kept = append(kept, item)
			}
		}
		return cty.ListVal(kept).WithMarks(marks), nil
	})
}

// valueSet holds known values without marks, by their hash.
type valueSet map[int][]cty.Value

func (s valueSet) add(v cty.Value) {
	hash := hashOf(v)
	s[hash] = append(s[hash], v)
}

func (s valueSet) has(v cty.Value) bool { return slices.ContainsFunc(s[hashOf(v)], v.RawEquals) }

// hashOf is the same for 0 and -0, which are equal, and which cty's hash tells apart.
func hashOf(v cty.Value) int {
	v, _ = cty.Transform(v, func(_ cty.Path, part cty.Value) (cty.Value, error) { // that returns no error
		if part.Type() == cty.Number && !part.IsNull() && part.AsBigFloat().Sign() == 0 {
			return cty.Zero, nil
		}
		return part, nil
	})
	return v.Hash()
}
