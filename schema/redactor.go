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

// Redact returns v with its strings and its keys passed through redact. It is for showing: a list that
// changes becomes a tuple, and a map an object. What is sensitive stays as it is, for it is never shown.
func Redact(v cty.Value, redact func(string) string) cty.Value {
	switch {
	case v.IsMarked() || !v.IsKnown() || v.IsNull() || isRef(v):
		return v
	case v.Type() == cty.String:
		return cty.StringVal(redact(v.AsString()))
	case !v.CanIterateElements():
		return v
	}
	changed := false
	elements, entries := []cty.Value{}, map[string]cty.Value{}
	keyed := v.Type().IsMapType() || v.Type().IsObjectType()
	for key, element := range v.Elements() {
		clean := Redact(element, redact)
		changed = changed || !clean.RawEquals(element)
		if keyed {
			name := redact(key.AsString())
			entries[name], changed = clean, changed || name != key.AsString()
		} else {
			elements = append(elements, clean)
		}
	}
	switch {
	case !changed:
		return v
	case keyed:
		return cty.ObjectVal(entries)
	default:
		return cty.TupleVal(elements)
	}
}

// Redacted returns a copy for showing, with each value passed through [Redact].
func (v *Values) Redacted(redact func(string) string) *Values {
	clone := v.Clone()
	clone.each(func(owner *Values, a attr) { owner.attrs[a.name] = Redact(owner.attr(a), redact) })
	return clone
}
