package schema

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// Addr names one instance of a resource: cluster.lab, cluster.lab[0] or cluster.lab["a"].
// The zero Addr names nothing.
type Addr struct {
	Type, Name string
	// key is the index as written, brackets included, so that Addr stays comparable.
	key string
}

// ParseAddr is the inverse of [Addr.String].
func ParseAddr(s string) (Addr, error) {
	block, key, keyed := strings.Cut(s, "[")
	var a Addr
	a.Type, a.Name, _ = strings.Cut(block, ".")
	if hclsyntax.ValidIdentifier(a.Type) && hclsyntax.ValidIdentifier(a.Name) {
		if !keyed {
			return a, nil
		}
		if key, closed := strings.CutSuffix(key, "]"); closed {
			if i, err := strconv.Atoi(key); err == nil && i >= 0 {
				return a.withIndex(i), nil
			}
			if text, err := strconv.Unquote(key); err == nil && key[0] == '"' {
				return a.withKey(text), nil
			}
		}
	}
	return Addr{}, fmt.Errorf(`%q is not an address: write TYPE.name, TYPE.name[0] or TYPE.name["key"]`, s)
}

func (a Addr) withIndex(i int) Addr  { return Addr{a.Type, a.Name, "[" + strconv.Itoa(i) + "]"} }
func (a Addr) withKey(k string) Addr { return Addr{a.Type, a.Name, "[" + strconv.Quote(k) + "]"} }

// IsZero reports whether a names nothing.
func (a Addr) IsZero() bool { return a == Addr{} }

// Covers reports whether a is b, or the block of which b is an instance.
func (a Addr) Covers(b Addr) bool {
	return a.Type == b.Type && a.Name == b.Name && (a.key == "" || a.key == b.key)
}

// Compare orders addresses by type, name and key, with [2] before [10].
func (a Addr) Compare(b Addr) int {
	digits := func(key string) int {
		if strings.HasPrefix(key, `["`) {
			return 0
		}
		return len(key)
	}
	return cmp.Or(cmp.Compare(a.Type, b.Type), cmp.Compare(a.Name, b.Name),
		cmp.Compare(digits(a.key), digits(b.key)), cmp.Compare(a.key, b.key))
}

func (a Addr) String() string {
	if a.IsZero() {
		return ""
	}
	return a.Type + "." + a.Name + a.key
}

// MarshalText implements [encoding.TextMarshaler].
func (a Addr) MarshalText() ([]byte, error) { return []byte(a.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (a *Addr) UnmarshalText(text []byte) (err error) {
	*a, err = ParseAddr(string(text))
	return err
}
