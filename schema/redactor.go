package schema

import "github.com/zclconf/go-cty/cty"

// Redactor is told the text of a lab's sensitive values. Their mark ends where a value goes to another
// program, and what that prints can only be searched.
type Redactor interface {
	// Add takes a value that the lab declares sensitive.
	Add(value string)
	// AddDerived takes a value that is sensitive for having been computed from one.
	AddDerived(value string)
	// Reveal takes a value whose mark nonsensitive has lifted.
	Reveal(value string)
}

// SetRedactor has every walk tell r each sensitive value, before anything else sees it.
func (c *Config) SetRedactor(r Redactor) {
	c.redactor = r
	// An error may quote the line of a default, also of one that no walk uses.
	for _, n := range c.order {
		if n.role == variableRole && n.variable.sensitive && n.variable.fallback != nil {
			eachText(*n.variable.fallback, false, r.Add)
		}
	}
}

// informer tells a [Redactor], which may be nil, what one walk comes across.
type informer struct {
	redactor Redactor
	// active spares a lab without sensitive values the search for marks.
	active bool
}

func (i *informer) declared(v cty.Value) {
	if i.redactor != nil {
		i.active = true
		eachText(v, true, i.redactor.Add)
	}
}

func (i *informer) computed(v cty.Value) {
	if i.active {
		eachText(v, false, i.redactor.AddDerived)
	}
}

func (i *informer) revealed(v cty.Value) {
	if i.active {
		eachText(v, false, i.redactor.Reveal)
	}
}

// eachText visits the strings and numbers in v that are sensitive, as all are if v itself is.
func eachText(v cty.Value, sensitive bool, visit func(string)) {
	sensitive = sensitive || v.IsMarked()
	switch v, _ = v.Unmark(); {
	case !v.IsKnown() || v.IsNull() || isRef(v):
	case v.CanIterateElements():
		for _, element := range v.Elements() {
			eachText(element, sensitive, visit)
		}
	case sensitive && v.Type() == cty.String:
		visit(v.AsString())
	case sensitive && v.Type() == cty.Number:
		visit(Format(v))
	}
}

// Redact returns v with its strings and the keys of its maps passed through redact. What is sensitive
// stays as it is, for it is never shown.
func Redact(v cty.Value, redact func(string) string) cty.Value {
	inner := func(element cty.Value) cty.Value { return Redact(element, redact) }
	switch ty := v.Type(); {
	case v.IsMarked() || !v.IsKnown() || v.IsNull() || isRef(v):
		return v
	case ty == cty.String:
		return cty.StringVal(redact(v.AsString()))
	case !v.CanIterateElements() || v.LengthInt() == 0:
		return v
	case ty.IsObjectType():
		return cty.ObjectVal(mapValues(v.AsValueMap(), inner))
	case ty.IsMapType():
		entries := map[string]cty.Value{}
		for key, element := range v.Elements() {
			entries[redact(key.AsString())] = inner(element)
		}
		return cty.MapVal(entries)
	case ty.IsListType():
		return cty.ListVal(mapSlice(v.AsValueSlice(), inner))
	case ty.IsSetType():
		return cty.SetVal(mapSlice(v.AsValueSlice(), inner))
	default:
		return cty.TupleVal(mapSlice(v.AsValueSlice(), inner))
	}
}

// Redacted returns a copy for showing, with each value passed through [Redact].
func (v *Values) Redacted(redact func(string) string) *Values {
	clone := v.Clone()
	clone.each(func(owner *Values, a *attr) {
		if !a.kind.bare { // a duration is a figure
			owner.set(a, Redact(owner.attr(a), redact))
		}
	})
	return clone
}
