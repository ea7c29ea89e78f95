package schema

import (
	"slices"

	"github.com/zclconf/go-cty/cty"
)

// Attr declares an argument or a computed attribute whose Go type is T.
// Its modifiers return copies, so a package-level Attr is a constant.
type Attr[T any] struct {
	decl *attr
	get  func(cty.Value) T
	put  func(T) cty.Value
	// clone is set for a collection.
	clone func(T) T
}

// Field is an [Attr] of any type.
type Field interface {
	declaration() *attr
}

// attr is the part of an [Attr] that does not depend on its Go type.
type attr struct {
	name, doc string
	kind      kind
	fallback  cty.Value // null if there is no default
	checks    []func(cty.Value) error
	// unpack is set for a collection, and returns its Go form.
	unpack func(cty.Value) any

	required, replaces, late, home, secret bool
}

// kind is what the attributes of one constructor share.
type kind struct {
	name string // for people: "duration"
	ty   cty.Type
	// parse gives all spellings of a known, non-null value one form, so that equal means equal.
	parse func(cty.Value) (cty.Value, error)
	// bare values are shown without quotes.
	bare bool
	refs bool
	// peer is set for the refs of a [Peer], and definition too for those of a [Definition].
	peer, definition bool
}

func declare[T any](name, doc string, k kind, get func(cty.Value) T, put func(T) cty.Value) Attr[T] {
	return Attr[T]{decl: &attr{name: name, doc: doc, kind: k, fallback: cty.NullVal(k.ty)}, get: get, put: put}
}

// collection has [Values] keep the Go form beside each value, and hand out clones of that.
func (a Attr[T]) collection(clone func(T) T) Attr[T] {
	a.clone = clone
	return a.with(func(d *attr) { d.unpack = func(v cty.Value) any { return a.get(v) } })
}

// with returns a copy with a changed declaration.
func (a Attr[T]) with(change func(*attr)) Attr[T] {
	a.decl = new(*a.decl)
	change(a.decl)
	return a
}

func (a Attr[T]) declaration() *attr { return a.decl }

// Name returns the attribute's name in HCL.
func (a Attr[T]) Name() string { return a.decl.name }

// Default sets the value that stands in for a missing or null argument.
func (a Attr[T]) Default(v T) Attr[T] { return a.with(func(d *attr) { d.fallback = a.put(v) }) }

// Required refuses a missing or null argument.
func (a Attr[T]) Required() Attr[T] { return a.with(func(d *attr) { d.required = true }) }

// Replaces marks an argument that cannot change in place.
func (a Attr[T]) Replaces() Attr[T] { return a.with(func(d *attr) { d.replaces = true }) }

// Late lets an argument be unknown until apply. All others are known when a block type sees them.
func (a Attr[T]) Late() Attr[T] { return a.with(func(d *attr) { d.late = true }) }

// Secret lets an argument take sensitive values, which all others refuse. Of such a value only a
// digest is stored, so it can be read from a plan's arguments, and never from the state's.
func (a Attr[T]) Secret() Attr[T] { return a.with(func(d *attr) { d.secret = true }) }

// Home marks the reference to what a resource lives in: it is required, a change replaces the
// resource, and the resource vanishes with its home.
func (a Attr[T]) Home() Attr[T] {
	return a.with(func(d *attr) { d.home = true }).Required().Replaces()
}

// Check adds a rule for known, non-null values. Its error should state the rule.
func (a Attr[T]) Check(rule func(T) error) Attr[T] {
	return a.with(func(d *attr) {
		d.checks = append(slices.Clip(d.checks), func(v cty.Value) error { return rule(a.get(v)) })
	})
}

// Get returns the attribute's value in v, or the zero T if it is null or not yet known.
func (a Attr[T]) Get(v *Values) T {
	value, _ := a.Lookup(v)
	return value
}

// Lookup is like [Attr.Get], and reports whether there is a known value.
func (a Attr[T]) Lookup(v *Values) (value T, ok bool) {
	if a.clone != nil {
		if e := v.entry(a.decl.name); e != nil && e.unpacked != nil {
			return a.clone(e.unpacked.(T)), true
		}
	}
	raw := v.attr(a.decl)
	if !a.decl.readable(raw) {
		return value, false
	}
	if a.decl.secret {
		raw = unmarked(raw)
	}
	return a.get(raw), true
}

func (a *attr) readable(v cty.Value) bool { return !v.IsNull() && a.known(v) }

// IsSet reports whether v has a value for the attribute, known or not.
func (a Attr[T]) IsSet(v *Values) bool { return !v.attr(a.decl).IsNull() }

// Set stores a value in v.
func (a Attr[T]) Set(v *Values, value T) { v.set(a.decl, a.put(value)) }

// SetUnknown says that only apply will tell the value.
func (a Attr[T]) SetUnknown(v *Values) { v.set(a.decl, cty.UnknownVal(a.decl.kind.ty)) }
