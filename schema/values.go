package schema

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
)

// Values is the content of a block. [Attr] and [Nested] read it; a nil *Values reads as defaults.
type Values struct {
	schema Block
	label  string
	// attrs has those with a value or an origin. A block has so few that a search beats a map.
	attrs  []entry
	blocks map[string][]*Values

	// Where the values were written, if they come from HCL.
	header  hcl.Range
	sources hcl.Attributes
	scope   *hcl.EvalContext
}

// entry is what [Values] has for one attribute.
type entry struct {
	name string
	// value is [cty.NilVal] if only the origin is set.
	value cty.Value
	// unpacked is the Go form of a collection that is known and not sensitive, for cty is slow to go through one.
	unpacked any
	origin   Origin
}

// Defaults returns the values of an empty block.
func (b Block) Defaults() *Values {
	v := &Values{schema: b}
	if b.Blocks != nil {
		v.blocks = map[string][]*Values{}
	}
	for _, n := range b.Blocks {
		if n.Occurs.defaulted() {
			v.blocks[n.Name] = []*Values{n.Body.Defaults()}
		}
	}
	return v
}

// unknown returns values of which none is known yet.
func (b Block) unknown() *Values {
	v := b.Defaults()
	v.attrs = mapSlice(b.Attrs, func(f Field) entry {
		a := f.declaration()
		return entry{name: a.name, value: cty.UnknownVal(a.kind.ty), origin: Default}
	})
	return v
}

// Blank returns values of the same schema, of which none is known yet.
func (v *Values) Blank() *Values { return v.schema.unknown() }

// Label returns a nested block's label.
func (v *Values) Label() string { return v.label }

// entry returns that of an attribute, or nil.
func (v *Values) entry(name string) *entry {
	if v != nil {
		for i := range v.attrs {
			if v.attrs[i].name == name {
				return &v.attrs[i]
			}
		}
	}
	return nil
}

// ensure is [Values.entry] for one that is to be written.
func (v *Values) ensure(name string) *entry {
	if e := v.entry(name); e != nil {
		return e
	}
	if len(v.attrs) == cap(v.attrs) { // a check that fills in one default fills in several
		v.attrs = slices.Grow(v.attrs, min(len(v.schema.Attrs), 6))
	}
	v.attrs = append(v.attrs, entry{name: name, origin: Default})
	return &v.attrs[len(v.attrs)-1]
}

func (v *Values) attr(a *attr) cty.Value {
	if e := v.entry(a.name); e != nil && e.value.Type() != cty.NilType {
		return e.value
	}
	return a.fallback
}

func (v *Values) set(a *attr, value cty.Value) {
	e := v.ensure(a.name)
	if e.value, e.unpacked = value, nil; a.unpack != nil && !a.secret && a.readable(value) {
		e.unpacked = a.unpack(value)
	}
}

// Clone returns a deep copy.
func (v *Values) Clone() *Values {
	clone := *v
	clone.attrs = slices.Clone(v.attrs)
	if v.blocks != nil {
		clone.blocks = mapValues(v.blocks, func(all []*Values) []*Values { return mapSlice(all, (*Values).Clone) })
	}
	return &clone
}

// each visits every attribute of v and of the blocks in it, in the schema's order.
func (v *Values) each(visit func(owner *Values, a *attr)) {
	for _, field := range v.schema.Attrs {
		visit(v, field.declaration())
	}
	for _, n := range v.schema.Blocks {
		for _, child := range v.blocks[n.Name] {
			child.each(visit)
		}
	}
}

// refs returns the resources that the values name, other than their peers.
func (v *Values) refs() []Addr {
	return v.named(func(k kind) bool { return k.use() == inRef })
}

// Peers returns the resources that arguments declared with [Peer] name.
func (v *Values) Peers() []Addr {
	return v.named(func(k kind) bool { return k.peer && !k.definition })
}

// Definitions returns the resources that arguments declared with [Definition] name.
func (v *Values) Definitions() []Addr {
	return v.named(func(k kind) bool { return k.definition })
}

func (v *Values) named(by func(kind) bool) []Addr {
	var addrs []Addr
	v.each(func(owner *Values, a *attr) {
		if by(a.kind) {
			addrs = append(addrs, owner.addrs(a)...)
		}
	})
	return addrs
}

// addrs returns the resources that a reference argument names. The caller must not change them.
func (v *Values) addrs(a *attr) []Addr {
	if value := v.attr(a); isRef(value) {
		return []Addr{refAddr(value)}
	}
	if e := v.entry(a.name); e != nil {
		addrs, _ := e.unpacked.([]Addr) // what is no list names none
		return addrs
	}
	return nil
}

// Home returns the resource that this one lives in, or the zero Addr. See [Attr.Home].
func (v *Values) Home() Addr {
	for _, field := range v.schema.Attrs {
		if a := field.declaration(); a.home && isRef(v.attr(a)) {
			return refAddr(v.attr(a))
		}
	}
	return Addr{}
}

// Known reports whether everything is known, except perhaps the IDs in references.
func (v *Values) Known() bool {
	known := true
	v.each(func(owner *Values, a *attr) {
		known = known && (a.kind.refs || owner.knows(a))
	})
	return known
}

func (v *Values) knows(a *attr) bool {
	e := v.entry(a.name)
	return e != nil && e.unpacked != nil || v.attr(a).IsWhollyKnown()
}

// FillUnknown takes each value that is not yet known from other, which has the same blocks.
func (v *Values) FillUnknown(other *Values) {
	for _, field := range v.schema.Attrs {
		if a := field.declaration(); !a.kind.refs && !v.knows(a) {
			v.set(a, other.attr(a))
		}
	}
	for name, children := range v.blocks {
		for i, child := range children {
			child.FillUnknown(other.blocks[name][i])
		}
	}
}

// SetIDs gives each reference the ID that its resource has now.
func (v *Values) SetIDs(id func(Addr) string) {
	v.each(func(owner *Values, a *attr) {
		if a.kind.use() == inRef {
			owner.set(a, mapRefs(owner.attr(a), func(ref cty.Value) cty.Value {
				return refValue(refAddr(ref), idValue(id(refAddr(ref))))
			}))
		}
	})
}

// Errorf returns an error that points at an argument, or at the block if the argument is not
// written or f is nil.
func (v *Values) Errorf(f Field, summary, format string, args ...any) *hcl.Diagnostic {
	d := errorf(v.header, summary, format, args...)
	if f != nil {
		if source, ok := v.sources[f.declaration().name]; ok {
			d.Subject, d.Expression, d.EvalContext = source.Expr.Range().Ptr(), source.Expr, v.scope
		}
	}
	return d
}

// Warnf is like [Values.Errorf], for a warning.
func (v *Values) Warnf(f Field, summary, format string, args ...any) *hcl.Diagnostic {
	d := v.Errorf(f, summary, format, args...)
	d.Severity = hcl.DiagWarning
	return d
}

func idValue(id string) cty.Value {
	if id == "" {
		return cty.UnknownVal(cty.String)
	}
	return cty.StringVal(id)
}

// expose adds what expressions can read of v to attrs. Blocks whose label picks their schema
// stay hidden, so that all instances of a type have one cty type.
func (v *Values) expose(attrs map[string]cty.Value) map[string]cty.Value {
	for _, field := range v.schema.Attrs {
		a := field.declaration()
		attrs[a.name] = v.attr(a)
	}
	object := func(child *Values) cty.Value { return cty.ObjectVal(child.expose(map[string]cty.Value{})) }
	for _, n := range v.schema.Blocks {
		children := v.blocks[n.Name]
		switch {
		case n.Variants != nil:
		case n.Occurs == Optional && len(children) == 0:
			attrs[n.Name] = cty.NullVal(object(n.Body.Defaults()).Type())
		case n.Occurs.defaulted(), n.Occurs == Optional:
			attrs[n.Name] = object(children[0])
		case n.Occurs == Distinct && len(children) == 0:
			attrs[n.Name] = cty.MapValEmpty(object(n.Body.Defaults()).Type())
		case n.Occurs == Distinct:
			byLabel := make(map[string]cty.Value, len(children))
			for _, child := range children {
				byLabel[child.label] = object(child)
			}
			attrs[n.Name] = cty.MapVal(byLabel)
		case len(children) == 0:
			attrs[n.Name] = cty.ListValEmpty(object(n.Body.Defaults()).Type())
		default:
			attrs[n.Name] = cty.ListVal(mapSlice(children, object))
		}
	}
	return attrs
}
