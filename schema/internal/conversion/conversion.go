// Package conversion converts values as cty does, in time that grows only as they do. cty compares the type of each
// element of a tuple or an object with that of every other.
package conversion

import (
	"slices"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

// To is [convert.Convert].
func To(v cty.Value, ty cty.Type) (cty.Value, error) {
	if converted, ok := Try(v, ty); ok {
		return converted, nil
	}
	return convert.Convert(v, ty)
}

// Ahead is for a value that cty is going to convert to a collection. It does so for a tuple or an object with elements,
// and returns all else as it is, also what cannot be converted.
func Ahead(v cty.Value, ty cty.Type) cty.Value {
	plain, _ := v.Unmark()
	if from := v.Type(); (from.IsTupleType() || from.IsObjectType()) && plain.IsKnown() && !plain.IsNull() && plain.LengthInt() > 0 {
		if converted, ok := Try(v, ty); ok {
			return converted
		}
	}
	return v
}

// Try converts element by element. It leaves to cty each error, and elements that come out with different types.
func Try(v cty.Value, ty cty.Type) (_ cty.Value, ok bool) {
	if ty == cty.DynamicPseudoType {
		return v, true
	}
	plain, marks := v.Unmark()
	switch from := v.Type(); {
	case from.Equals(ty):
		return v, true
	case plain.IsNull() || !plain.IsKnown() || !plain.CanIterateElements() || plain.LengthInt() == 0:
		v, err := convert.Convert(v, ty)
		return v, err == nil
	case (ty.IsListType() || ty.IsSetType()) && (from.IsTupleType() || from.IsListType()):
		v, ok = toSequence(plain, ty)
	case ty.IsMapType() && (from.IsObjectType() || from.IsMapType()):
		v, ok = toMap(plain, ty)
	case ty.IsObjectType() && from.IsObjectType():
		v, ok = toObject(plain, ty)
	default:
		v, err := convert.Convert(v, ty)
		return v, err == nil
	}
	if !ok {
		return v, false
	}
	return v.WithMarks(marks), true
}

func toSequence(v cty.Value, ty cty.Type) (cty.Value, bool) {
	switch items, ok := alike(v.AsValueSlice(), ty.ElementType()); {
	case !ok:
		return v, false
	case ty.IsSetType():
		return cty.SetVal(items), true
	default:
		return cty.ListVal(items), true
	}
}

func toMap(v cty.Value, ty cty.Type) (cty.Value, bool) {
	var (
		keys  []string
		items []cty.Value
	)
	for key, item := range v.Elements() {
		keys, items = append(keys, key.AsString()), append(items, item)
	}
	items, ok := alike(items, ty.ElementType())
	if !ok {
		return v, false
	}
	entries := make(map[string]cty.Value, len(keys))
	for i, key := range keys {
		entries[key] = items[i]
	}
	return cty.MapVal(entries), true
}

func toObject(v cty.Value, ty cty.Type) (cty.Value, bool) {
	attrs := map[string]cty.Value{}
	for name, want := range ty.AttributeTypes() {
		var ok bool
		if v.Type().HasAttribute(name) {
			attrs[name], ok = element(v.GetAttr(name), want)
		} else {
			attrs[name], ok = cty.NullVal(want.WithoutOptionalAttributesDeep()), ty.AttributeOptional(name)
		}
		if !ok {
			return v, false
		}
	}
	return cty.ObjectVal(attrs), true
}

// element is [Try] inside a container. cty keeps the mark of a null in only some kinds of those.
func element(v cty.Value, ty cty.Type) (cty.Value, bool) {
	if v.IsMarked() && v.IsNull() {
		return v, false
	}
	return Try(v, ty)
}

// alike converts the items, of which there are some, in place. It reports whether they all have one type then.
func alike(items []cty.Value, ty cty.Type) (_ []cty.Value, ok bool) {
	if ty == cty.DynamicPseudoType {
		if ty = common(items); ty == cty.NilType || ty == cty.DynamicPseudoType {
			return nil, false
		}
	}
	for i, item := range items {
		if items[i], ok = element(item, ty); !ok || !items[i].Type().Equals(items[0].Type()) {
			return nil, false
		}
	}
	return items, items[0].Type() != cty.DynamicPseudoType
}

// common returns the type that all items can be converted to, or [cty.NilType].
func common(items []cty.Value) cty.Type {
	var distinct []cty.Type
	for _, item := range items {
		if !slices.ContainsFunc(distinct, item.Type().Equals) {
			distinct = append(distinct, item.Type())
		}
	}
	if len(distinct) == 1 {
		return distinct[0]
	}
	ty, _ := convert.UnifyUnsafe(distinct)
	return ty
}
