package schema

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"math/big"
	"slices"
	"time"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"vlab/internal/phrase"
	"vlab/schema/internal/conversion"
)

// String declares a string.
func String(name, doc string) Attr[string] {
	return declare(name, doc, plain("string", cty.String), cty.Value.AsString, cty.StringVal)
}

// Enum declares a string that is one of the choices.
func Enum(name, doc string, choices ...string) Attr[string] {
	return enum(name, doc, choices, func(s string) error { return fmt.Errorf("%q is not a choice.%s", s, phrase.Suggest(s, choices)) })
}

// Supported is an [Enum] of the few that vlab has, out of many that exist. Another value is no slip, so it gets no guess.
func Supported(name, doc string, choices ...string) Attr[string] {
	return enum(name, doc, choices, func(s string) error {
		return fmt.Errorf("%q is not supported. The choices are %s", s, phrase.And(phrase.Quoted(choices)))
	})
}

func enum(name, doc string, choices []string, refuse func(string) error) Attr[string] {
	a := String(name, doc)
	a.decl.kind.name = phrase.Or(phrase.Quoted(choices))
	return a.Check(func(s string) error {
		if slices.Contains(choices, s) {
			return nil
		}
		return refuse(s)
	})
}

// Bool declares true or false.
func Bool(name, doc string) Attr[bool] {
	return declare(name, doc, plain("bool", cty.Bool), cty.Value.True, cty.BoolVal)
}

// Int declares a whole number from least to most.
func Int(name, doc string, least, most int) Attr[int] {
	rule := fmt.Sprintf("whole number from %d to %d", least, most)
	if most == math.MaxInt {
		rule = fmt.Sprintf("whole number, %d or more", least)
	}
	k := kind{name: rule, ty: cty.Number, parse: func(v cty.Value) (cty.Value, error) {
		v, err := convert.Convert(v, cty.Number)
		if err != nil {
			return v, err
		}
		if n, accuracy := v.AsBigFloat().Int64(); accuracy != big.Exact || n < int64(least) || n > int64(most) {
			return v, errors.New("it must be a " + rule)
		}
		return v, nil
	}}
	get := func(v cty.Value) int {
		n, _ := v.AsBigFloat().Int64()
		return int(n)
	}
	return declare(name, doc, k, get, func(n int) cty.Value { return cty.NumberIntVal(int64(n)) })
}

// Duration declares a length of time that is not negative, written as a string with a unit.
func Duration(name, doc string) Attr[time.Duration] {
	put := func(d time.Duration) cty.Value { return cty.StringVal(phrase.Duration(d)) }
	get := func(v cty.Value) time.Duration {
		d, _ := time.ParseDuration(v.AsString()) // parse has seen it
		return d
	}
	k := kind{name: "duration", ty: cty.String, bare: true, parse: func(v cty.Value) (cty.Value, error) {
		v, err := convert.Convert(v, cty.String)
		if err != nil {
			return v, errors.New(`a duration is a string with a unit, such as "15s"`)
		}
		d, err := parseDuration(v.AsString())
		return put(d), err
	}}
	return declare(name, doc, k, get, put)
}

// Strings declares a list of strings.
func Strings(name, doc string) Attr[[]string] {
	get := func(v cty.Value) []string { return mapSlice(v.AsValueSlice(), cty.Value.AsString) }
	put := func(items []string) cty.Value {
		if len(items) == 0 {
			return cty.ListValEmpty(cty.String)
		}
		return cty.ListVal(mapSlice(items, cty.StringVal))
	}
	return declare(name, doc, plain("list of strings", cty.List(cty.String)), get, put).collection(slices.Clone)
}

// Map declares a map whose values are of the same kind as element. Null values are left out.
func Map[T any](name, doc string, element func(name, doc string) Attr[T]) Attr[map[string]T] {
	e := element("", "")
	build := func(values map[string]cty.Value) cty.Value {
		if len(values) == 0 {
			return cty.MapValEmpty(e.decl.kind.ty)
		}
		return cty.MapVal(values)
	}
	k := kind{name: "map of " + e.decl.kind.name + "s", ty: cty.Map(e.decl.kind.ty), bare: e.decl.kind.bare}
	k.parse = func(v cty.Value) (cty.Value, error) {
		if !v.Type().IsMapType() && !v.Type().IsObjectType() {
			return v, errors.New("a map is required, such as { key = value }")
		}
		values := map[string]cty.Value{}
		for key, value := range v.Elements() {
			parsed, err := e.decl.parse(value)
			if err != nil {
				return v, fmt.Errorf("for key %q: %w", key.AsString(), err)
			}
			if !parsed.IsNull() {
				values[key.AsString()] = parsed
			}
		}
		return build(values), nil
	}
	get := func(v cty.Value) map[string]T { return mapValues(v.AsValueMap(), e.get) }
	put := func(m map[string]T) cty.Value { return build(mapValues(m, e.put)) }
	clone := maps.Clone[map[string]T]
	if e.clone != nil {
		clone = func(m map[string]T) map[string]T { return mapValues(m, e.clone) }
	}
	return declare(name, doc, k, get, put).collection(clone)
}

// Number declares any finite number.
func Number(name, doc string) Attr[float64] {
	get := func(v cty.Value) float64 {
		f, _ := v.AsBigFloat().Float64()
		return f
	}
	return declare(name, doc, plain("number", cty.Number), get, cty.NumberFloatVal)
}

// plain is a kind that needs no more than HCL's own conversions.
func plain(name string, ty cty.Type) kind {
	return kind{name: name, ty: ty, parse: func(v cty.Value) (cty.Value, error) {
		v, err := conversion.To(v, ty)
		if err == nil && v.IsKnown() && ty.IsListType() && slices.ContainsFunc(v.AsValueSlice(), cty.Value.IsNull) {
			return v, errors.New("the list must not contain null")
		}
		return v, err
	}}
}

// parse is [kind.parse] for any value.
func (a *attr) parse(v cty.Value) (cty.Value, error) {
	switch {
	case v.IsNull():
		return a.fallback, nil
	case !v.IsKnown():
		return cty.UnknownVal(a.kind.ty), nil
	default:
		return a.kind.parse(v)
	}
}

func mapSlice[A, B any](in []A, f func(A) B) []B {
	out := make([]B, len(in))
	for i, a := range in {
		out[i] = f(a)
	}
	return out
}

func mapValues[A, B any](in map[string]A, f func(A) B) map[string]B {
	out := make(map[string]B, len(in))
	for key, a := range in {
		out[key] = f(a)
	}
	return out
}
