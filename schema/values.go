package schema

import (
	"maps"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
)

// Values is the content of a block. [Attr] and [Nested] read it; a nil *Values reads as defaults.
type Values struct {
	schema Block
	label  string
	attrs  map[string]cty.Value
	blocks map[string][]*Values

	// Where the values were written, if they come from HCL.
	header  hcl.Range
	sources hcl.Attributes
	scope   *hcl.EvalContext
	// origins has [Written] for each argument that the HCL gives a value, and what [Values.SetOrigin] was told.
	origins map[string]Origin
}

// Defaults returns the values of an empty block.
func (b Block) Defaults() *Values {
	v := &Values{schema: b, attrs: map[string]cty.Value{}, blocks: map[string][]*Values{}}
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
	for _, field := range b.Attrs {
		a := field.declaration()
		v.attrs[a.name] = cty.UnknownVal(a.kind.ty)
	}
	return v
}

// Blank returns values of the same schema, of which none is known yet.
func (v *Values) Blank() *Values { return v.schema.unknown() }

// Label returns a nested block's label.
func (v *Values) Label() string { return v.label }

func (v *Values) attr(a attr) cty.Value {
	if v != nil {
		if value, ok := v.attrs[a.name]; ok {
			return value
		}
	}
	return a.fallback
}

// Clone returns a deep copy.
func (v *Values) Clone() *Values {
	clone := *v
	clone.attrs, clone.origins = maps.Clone(v.attrs), maps.Clone(v.origins)
	clone.blocks = mapValues(v.blocks, func(all []*Values) []*Values { return mapSlice(all, (*Values).Clone) })
	return &clone
}

// each visits every attribute of v and of the blocks in it, in the schema's order.
func (v *Values) each(visit func(owner *Values, a attr)) {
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
	v.each(func(owner *Values, a attr) {
		if by(a.kind) {
			mapRefs(owner.attr(a), func(ref cty.Value) cty.Value {
				addrs = append(addrs, refAddr(ref))
				return ref
			})
		}
	})
	return addrs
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
	v.each(func(owner *Values, a attr) {
		known = known && (a.kind.refs || owner.attr(a).IsWhollyKnown())
	})
	return known
}

// FillUnknown takes each value that is not yet known from other, which has the same blocks.
func (v *Values) FillUnknown(other *Values) {
	for _, field := range v.schema.Attrs {
		if a := field.declaration(); !a.kind.refs && !v.attr(a).IsWhollyKnown() {
			v.attrs[a.name] = other.attr(a)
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
	v.each(func(owner *Values, a attr) {
		if a.kind.use() == inRef {
			owner.attrs[a.name] = mapRefs(owner.attr(a), func(ref cty.Value) cty.Value {
				return refValue(refAddr(ref), idValue(id(refAddr(ref))))
			})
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
