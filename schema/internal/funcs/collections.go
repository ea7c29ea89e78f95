package funcs

import (
	"errors"
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"

	"vlab/schema/internal/conversion"
)

// container is a parameter whose elements keep their own marks, so that one sensitive entry does
// not make all that is read from it sensitive.
func container(name string) function.Parameter {
	return function.Parameter{Name: name, Type: cty.DynamicPseudoType, AllowMarked: true}
}

func isSequence(ty cty.Type) bool { return ty.IsListType() || ty.IsTupleType() || ty.IsSetType() }

func notSequence() error { return function.NewArgErrorf(0, "a list or a set is required") }

// length also takes strings and objects, which cty's own does not.
func length() function.Function {
	return define(cty.Number, []function.Parameter{container("value")}, func(args []cty.Value) (cty.Value, error) {
		switch v, marks := args[0].Unmark(); {
		case v.Type() == cty.String:
			return stdlib.Strlen(args[0])
		case v.Type().IsObjectType():
			return cty.NumberIntVal(int64(v.LengthInt())).WithMarks(marks), nil
		case v.CanIterateElements():
			return args[0].Length(), nil
		default:
			return cty.NilVal, function.NewArgErrorf(0, "a string, a list, a set or a map is required")
		}
	})
}

func lookup() function.Function {
	return function.New(&function.Spec{
		Params: []function.Parameter{container("map"), param("key", cty.String)},
		VarParam: &function.Parameter{
			Name: "default", Type: cty.DynamicPseudoType, AllowNull: true, AllowUnknown: true, AllowDynamicType: true, AllowMarked: true,
		},
		Type: function.StaticReturnType(cty.DynamicPseudoType),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			ty := args[0].Type()
			if !ty.IsMapType() && !ty.IsObjectType() {
				return cty.NilVal, function.NewArgErrorf(0, "a map is required")
			}
			switch value, diags := hcl.Index(args[0], args[1], nil); {
			case len(args) > 3:
				return cty.NilVal, errors.New("it takes one default at most")
			case !diags.HasErrors():
				return value, nil
			case len(args) == 2:
				return cty.NilVal, function.NewArgErrorf(1, "the map has no key %q, and there is no default", args[1].AsString())
			case ty.IsObjectType():
				return args[2].WithSameMarks(args[0]), nil
			}
			fallback, err := conversion.To(args[2], ty.ElementType())
			if err != nil {
				return cty.NilVal, function.NewArgErrorf(2, "it must have the type of the map's values")
			}
			return fallback.WithSameMarks(args[0]), nil
		},
	})
}

// coalesce also skips empty strings, which cty's own does not.
func coalesce() function.Function {
	return function.New(&function.Spec{
		VarParam: &function.Parameter{Name: "values", Type: cty.DynamicPseudoType, AllowNull: true, AllowUnknown: true, AllowDynamicType: true},
		Type: func(args []cty.Value) (cty.Type, error) {
			types := make([]cty.Type, len(args))
			for i, arg := range args {
				types[i] = arg.Type()
			}
			if ty, _ := convert.UnifyUnsafe(types); ty != cty.NilType {
				return ty, nil
			}
			return cty.NilType, errors.New("it needs arguments of one type")
		},
		Impl: func(args []cty.Value, ty cty.Type) (cty.Value, error) {
			for _, arg := range args {
				if !arg.IsNull() && !arg.RawEquals(cty.StringVal("")) {
					return convert.Convert(arg, ty)
				}
			}
			return cty.NilVal, errors.New("all arguments are null or empty")
		},
	})
}

// quantifier is anytrue if one true decides, and alltrue if one false does. Null counts as false.
func quantifier(decisive bool) function.Function {
	return define(cty.Bool, []function.Parameter{param("list", cty.List(cty.Bool))}, func(args []cty.Value) (cty.Value, error) {
		result := cty.BoolVal(!decisive)
		for _, item := range args[0].Elements() {
			if !item.IsKnown() {
				result = cty.UnknownVal(cty.Bool)
			} else if (!item.IsNull() && item.True()) == decisive {
				return cty.BoolVal(decisive), nil
			}
		}
		return result, nil
	})
}

func index() function.Function {
	params := []function.Parameter{param("list", cty.DynamicPseudoType), param("value", cty.DynamicPseudoType)}
	return define(cty.Number, params, func(args []cty.Value) (cty.Value, error) {
		if ty := args[0].Type(); !ty.IsListType() && !ty.IsTupleType() {
			return cty.NilVal, function.NewArgErrorf(0, "a list is required")
		}
		for i, item := range args[0].Elements() {
			if equal := item.Equals(args[1]); !equal.IsKnown() {
				return cty.UnknownVal(cty.Number), nil
			} else if equal.True() {
				return i, nil
			}
		}
		return cty.NilVal, function.NewArgErrorf(1, "it is not in the list")
	})
}

func one() function.Function {
	return define(cty.DynamicPseudoType, []function.Parameter{container("list")}, func(args []cty.Value) (cty.Value, error) {
		switch list, marks := args[0].Unmark(); {
		case !isSequence(list.Type()):
			return cty.NilVal, notSequence()
		case !list.Length().IsKnown():
			return cty.DynamicVal.WithMarks(marks), nil
		case list.LengthInt() > 1:
			return cty.NilVal, function.NewArgErrorf(0, "it must have one element or none")
		case list.LengthInt() == 1:
			return list.AsValueSlice()[0].WithMarks(marks), nil
		case list.Type().IsTupleType():
			return cty.NullVal(cty.DynamicPseudoType).WithMarks(marks), nil
		default:
			return cty.NullVal(list.Type().ElementType()).WithMarks(marks), nil
		}
	})
}

func sum() function.Function {
	return define(cty.Number, []function.Parameter{param("list", cty.List(cty.Number))}, func(args []cty.Value) (cty.Value, error) {
		items := args[0].AsValueSlice()
		if len(items) == 0 || slices.ContainsFunc(items, cty.Value.IsNull) {
			return cty.NilVal, function.NewArgErrorf(0, "it must have at least one number, and no null")
		}
		total := cty.Zero
		for _, item := range items {
			total = total.Add(item)
		}
		return total, nil
	})
}

func transpose() function.Function {
	ty := cty.Map(cty.List(cty.String))
	return define(ty, []function.Parameter{param("map", ty)}, func(args []cty.Value) (cty.Value, error) {
		if !args[0].IsWhollyKnown() {
			return cty.UnknownVal(ty), nil
		}
		keys := map[string][]cty.Value{}
		for key, list := range args[0].Elements() {
			if list.IsNull() || slices.ContainsFunc(list.AsValueSlice(), cty.Value.IsNull) {
				return cty.NilVal, function.NewArgErrorf(0, "it must not contain null")
			}
			for _, item := range list.Elements() {
				keys[item.AsString()] = append(keys[item.AsString()], key)
			}
		}
		if len(keys) == 0 {
			return cty.MapValEmpty(ty.ElementType()), nil
		}
		lists := make(map[string]cty.Value, len(keys))
		for item, list := range keys {
			lists[item] = cty.ListVal(list)
		}
		return cty.MapVal(lists), nil
	})
}

func matchKeys() function.Function {
	list := cty.List(cty.DynamicPseudoType)
	params := []function.Parameter{param("values", list), param("keys", list), param("searchset", list)}
	return define(cty.DynamicPseudoType, params, func(args []cty.Value) (cty.Value, error) {
		if !args[1].IsWhollyKnown() || !args[2].IsWhollyKnown() {
			return cty.UnknownVal(args[0].Type()), nil
		}
		values, keys := args[0].AsValueSlice(), args[1].AsValueSlice()
		if len(values) != len(keys) {
			return cty.NilVal, fmt.Errorf("there are %d values and %d keys", len(values), len(keys))
		}
		search, err := convert.Convert(args[2], args[1].Type())
		if err != nil {
			return cty.NilVal, function.NewArgErrorf(2, "it must have the type of the keys")
		}
		var found []cty.Value
		wanted := valueSet{}
		for _, key := range search.Elements() {
			wanted.add(key)
		}
		for i, key := range keys {
			if wanted.has(key) {
				found = append(found, values[i])
			}
		}
		if len(found) == 0 {
			return cty.ListValEmpty(args[0].Type().ElementType()), nil
		}
		return cty.ListVal(found), nil
	})
}
