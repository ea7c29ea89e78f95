package schema

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"vlab/internal/redact"
)

// SensitiveText stands for a value that is not shown.
const SensitiveText = redact.Mark

// sensitiveMark is on each value that must not be shown or stored. cty passes it on to all that is
// computed from such a value.
type sensitiveMark struct{}

// MarkSensitive returns v as a value that is never shown.
func MarkSensitive(v cty.Value) cty.Value { return v.Mark(sensitiveMark{}) }

func unmarked(v cty.Value) cty.Value {
	v, _ = v.UnmarkDeep()
	return v
}

// IsSensitive reports whether v, or any part of it, is sensitive.
func IsSensitive(v cty.Value) bool { return v != cty.NilVal && v.HasMarkDeep(sensitiveMark{}) }

// Digest is what may be stored of a sensitive value: equal values have equal digests. As with
// [Format], a list equals the tuple of its elements, and a map the object.
func Digest(v cty.Value) string {
	sum := sha256.Sum256([]byte("vlab sensitive value\x00" + Format(unmarked(v))))
	return "sha256:" + hex.EncodeToString(sum[:])
}

// digestMark is on the unknown value that stands for a sensitive one after it was stored.
type digestMark string

// secretKey holds a digest in JSON, in place of the value.
const secretKey = "@sensitive"

func withheld(digest string, ty cty.Type) cty.Value {
	return MarkSensitive(cty.UnknownVal(ty)).Mark(digestMark(digest))
}

// digestOf returns the digest of a marked value, or "" if only apply will tell it.
func digestOf(v cty.Value) string {
	for digest := range cty.ValueMarksOfType[digestMark](v) {
		return string(digest)
	}
	if !v.IsWhollyKnown() {
		return ""
	}
	return Digest(v)
}

// exposesSecret reports whether what the attribute would keep of v is sensitive. Of a resource it
// keeps only the address and the ID.
func (a *attr) exposesSecret(v cty.Value) bool {
	switch {
	case !a.kind.refs || v.IsMarked():
		return IsSensitive(v)
	case isRef(v):
		return v.GetAttr(addrAttr).IsMarked() || v.GetAttr(idAttr).IsMarked()
	default:
		return v.IsKnown() && !v.IsNull() && v.CanIterateElements() && slices.ContainsFunc(v.AsValueSlice(), a.exposesSecret)
	}
}

// markLike marks a parsed value where the written one was: a map entry by entry, so that a plan
// still shows the others, and anything else as a whole.
func markLike(parsed, written cty.Value) cty.Value {
	switch {
	case parsed.IsNull():
		return parsed
	case written.IsMarked() || !parsed.Type().IsMapType():
		return MarkSensitive(parsed)
	}
	entries := written.AsValueMap()
	return mapEntries(parsed, func(key string, entry cty.Value) cty.Value {
		if IsSensitive(entries[key]) {
			return MarkSensitive(entry)
		}
		return entry
	})
}

// masked returns a map of strings with a placeholder for each sensitive entry, if v is one.
func masked(v cty.Value) (cty.Value, bool) {
	if v.IsMarked() || !v.Type().Equals(cty.Map(cty.String)) {
		return cty.NilVal, false
	}
	return mapEntries(v, func(_ string, entry cty.Value) cty.Value {
		if entry.IsMarked() {
			return cty.StringVal(SensitiveText)
		}
		return entry
	}), true
}

func mapEntries(m cty.Value, f func(key string, entry cty.Value) cty.Value) cty.Value {
	entries := m.AsValueMap()
	if len(entries) == 0 {
		return m
	}
	for key, entry := range entries {
		entries[key] = f(key, entry)
	}
	return cty.MapVal(entries)
}
