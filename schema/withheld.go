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
