package schema

import (
	"errors"
	"fmt"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"vlab/internal/phrase"
)

// An argument that names a resource keeps two of its attributes. So it changes when the resource
// is created anew, and not when the resource is updated.
const (
	addrAttr = "resource"
	idAttr   = "id"
)

func refType() cty.Type {
	return cty.Object(map[string]cty.Type{addrAttr: cty.String, idAttr: cty.String})
}

// Ref declares an argument that names one resource of the given types.
func Ref(name, doc string, types ...string) Attr[Addr] {
	k := kind{name: phrase.Or(types), ty: refType(), refs: true}
	k.parse = func(v cty.Value) (cty.Value, error) { return parseRef(v, types) }
	return declare(name, doc, k, refAddr, unknownRef)
}

// Peer declares an argument by which a [Type.Last] resource names another, whose results it reads.
// That is no dependency: it keeps only the address, and either resource may outlive the other.
func Peer(name, doc string, types ...string) Attr[Addr] {
	k := bareKind(types...)
	k.refs, k.peer = true, true
	return declare(name, doc, k, refAddr, bareRef)
}

// AddrMap declares a map whose values name resources of one type. Unlike a [Ref] it keeps no ID, so
// it does not change when one of them is created anew.
func AddrMap(name, doc, typeName string) Attr[map[string]Addr] {
	return Map(name, doc, func(name, doc string) Attr[Addr] { return declare(name, doc, bareKind(typeName), refAddr, bareRef) })
}

// bareKind is that of a reference without an ID.
func bareKind(types ...string) kind {
	return kind{name: phrase.Or(types), ty: refType(), parse: func(v cty.Value) (cty.Value, error) {
		v, err := parseRef(v, types)
		if err != nil || !v.IsKnown() {
			return v, err
		}
		return bareRef(refAddr(v)), nil
	}}
}

func bareRef(addr Addr) cty.Value { return refValue(addr, cty.StringVal("")) }

// Refs declares an argument that names one resource, or a list or map of them.
func Refs(name, doc string, types ...string) Attr[[]Addr] {
	return refList(name, doc, Ref(name, doc, types...), 1)
}

// Definition is a [Peer] of which only the arguments are read, so that it need not be applied.
func Definition(name, doc string, types ...string) Attr[Addr] {
	a := Peer(name, doc, types...)
	a.decl.kind.definition = true
	return a
}

// Definitions declares an argument that names any number of resources, each as a [Definition].
func Definitions(name, doc string, types ...string) Attr[[]Addr] {
	return refList(name, doc, Definition(name, doc, types...), 0)
}

func refList(name, doc string, one Attr[Addr], least int) Attr[[]Addr] {
	element := one.decl.kind
	k := element
	k.name, k.ty = element.name+", or a list or map of them", cty.List(refType())
	k.parse = func(v cty.Value) (cty.Value, error) {
		items := []cty.Value{v}
		if !isRef(v) && v.CanIterateElements() {
			items = v.AsValueSlice()
		}
		switch {
		case len(items) < least:
			return v, fmt.Errorf("it must name at least one %s", element.name)
		case len(items) == 0:
			return cty.NullVal(k.ty), nil
		}
		refs := make([]cty.Value, len(items))
		seen := map[Addr]bool{}
		for i, item := range items {
			if !item.IsKnown() {
				return cty.UnknownVal(k.ty), nil
			}
			var err error
			if refs[i], err = element.parse(item); err != nil {
				return v, err
			}
			if !refs[i].IsKnown() {
				return cty.UnknownVal(k.ty), nil
			}
			addr := refAddr(refs[i])
			if seen[addr] {
				return v, fmt.Errorf("it names %s twice", addr)
			}
			seen[addr] = true
		}
		return cty.ListVal(refs), nil
	}
	get := func(v cty.Value) []Addr { return mapSlice(v.AsValueSlice(), refAddr) }
	put := func(addrs []Addr) cty.Value { return cty.ListVal(mapSlice(addrs, one.put)) }
	return declare(name, doc, k, get, put).collection(slices.Clone)
}

// Choice is the value of a [RefOrString]. One of its fields is set.
type Choice struct {
	Ref  Addr
	Text string
}

// RefOrString declares an argument that takes a resource, or a string as a short form.
func RefOrString(name, doc string, types ...string) Attr[Choice] {
	k := kind{name: phrase.Or(types) + ", or a string", ty: cty.DynamicPseudoType, refs: true}
	k.parse = func(v cty.Value) (cty.Value, error) {
		if v.Type() == cty.String {
			return v, nil
		}
		return parseRef(v, types)
	}
	get := func(v cty.Value) Choice {
		if isRef(v) {
			return Choice{Ref: refAddr(v)}
		}
		return Choice{Text: v.AsString()}
	}
	put := func(c Choice) cty.Value {
		if c.Ref.IsZero() {
			return cty.StringVal(c.Text)
		}
		return unknownRef(c.Ref)
	}
	return declare(name, doc, k, get, put)
}

func isRef(v cty.Value) bool {
	ty := v.Type()
	return v.IsKnown() && !v.IsNull() && ty.IsObjectType() && ty.HasAttribute(addrAttr) && ty.HasAttribute(idAttr) &&
		ty.AttributeType(addrAttr) == cty.String && ty.AttributeType(idAttr) == cty.String
}

func parseRef(v cty.Value, types []string) (cty.Value, error) {
	if !isRef(v) || v.GetAttr(addrAttr).IsNull() || v.GetAttr(idAttr).IsNull() {
		problem := fmt.Sprintf("it must name one %s, such as %s.example", phrase.Or(types), types[0])
		switch {
		case v.Type() == cty.String:
			problem += ", without quotes"
		case !v.IsNull() && v.CanIterateElements():
			problem += ". Pick an instance of a block with count or for_each by its [key]"
		}
		return v, errors.New(problem)
	}
	if !v.GetAttr(addrAttr).IsKnown() {
		return cty.UnknownVal(refType()), nil
	}
	addr, err := ParseAddr(v.GetAttr(addrAttr).AsString())
	if err != nil {
		return v, err
	}
	if !slices.Contains(types, addr.Type) {
		return v, fmt.Errorf("it must name one %s, not %s", phrase.Or(types), addr)
	}
	return refValue(addr, v.GetAttr(idAttr)), nil
}

func refValue(addr Addr, id cty.Value) cty.Value {
	return cty.ObjectVal(map[string]cty.Value{addrAttr: cty.StringVal(addr.String()), idAttr: id})
}

func unknownRef(addr Addr) cty.Value { return refValue(addr, cty.UnknownVal(cty.String)) }

func refAddr(v cty.Value) Addr {
	addr, _ := ParseAddr(v.GetAttr(addrAttr).AsString()) // parseRef has seen it
	return addr
}

// mapRefs applies f to each reference in the value of a reference argument.
func mapRefs(v cty.Value, f func(cty.Value) cty.Value) cty.Value {
	switch {
	case isRef(v):
		return f(v)
	case v.IsKnown() && !v.IsNull() && v.Type().IsListType():
		return cty.ListVal(mapSlice(v.AsValueSlice(), f))
	default:
		return v
	}
}
