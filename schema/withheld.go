package schema

import "github.com/zclconf/go-cty/cty"

// Withheld declares a text that may hold secrets although nobody marked it as sensitive. It is never
// shown, and only the digest of its meaning is stored. So two texts that mean the same are no change.
func Withheld(name, doc string, meaning func(text string) string) Attr[string] {
	put := func(text string) cty.Value {
		return MarkSensitive(cty.StringVal(text)).Mark(digestMark(Digest(cty.StringVal(meaning(text)))))
	}
	k := plain("string", cty.String)
	toString := k.parse
	k.parse = func(v cty.Value) (cty.Value, error) {
		v, err := toString(v)
		if err != nil {
			return v, err
		}
		return put(v.AsString()), nil
	}
	return declare(name, doc, k, cty.Value.AsString, put).Secret()
}

// Sensitive reports whether the HCL gives the argument a sensitive value. A [Withheld] text is hidden
// either way, but only of such a one must the parts be hidden too.
func (v *Values) Sensitive(f Field) bool {
	source := v.sources[f.declaration().name]
	if source == nil {
		return false
	}
	value, diags := source.Expr.Value(v.scope)
	return diags.HasErrors() || IsSensitive(value)
}
