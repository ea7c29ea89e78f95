package schema

import (
	"crypto/sha256"
	"encoding/hex"

	"github.com/zclconf/go-cty/cty"
)

// SensitiveText stands for a value that is not shown.
const SensitiveText = "(sensitive)"

// sensitiveMark is on each value that must not be shown or stored. cty passes it on to all that is
// computed from such a value.
type sensitiveMark struct{}

// MarkSensitive returns v as a value that is never shown.
func MarkSensitive(v cty.Value) cty.Value { return v.Mark(sensitiveMark{}) }

// IsSensitive reports whether v, or any part of it, is sensitive.
func IsSensitive(v cty.Value) bool { return v != cty.NilVal && v.HasMarkDeep(sensitiveMark{}) }

// Digest is what may be stored of a sensitive value: equal values have equal digests. As with
// [Format], a list equals the tuple of its elements, and a map the object.
func Digest(v cty.Value) string {
	v, _ = v.UnmarkDeep()
	sum := sha256.Sum256([]byte("vlab sensitive value\x00" + Format(v)))
	return "sha256:" + hex.EncodeToString(sum[:])
}
