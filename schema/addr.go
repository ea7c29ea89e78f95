package schema

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// Addr names one instance of a resource: cluster.lab, cluster.lab[0] or module.m["a"].cluster.lab.
// One that the user wrote can also name a module, and then its Type is "module". The zero Addr
// names nothing.
type Addr struct {
	Type, Name string
	// These are text so that Addr stays comparable. module is the address of the enclosing module
	// with a dot behind it, and key is the index with its brackets.
	module, key string
}

// ParseAddr is the inverse of [Addr.String].
func ParseAddr(s string) (Addr, error) {
	var module string
	for rest := s; ; {
		a, after, ok := cutStep(rest)
		a.module = module
		if ok = ok && validName(a.Type) && validName(a.Name) && a.normalizeKey(); ok && after == "" {
			return a, nil
		}
		if !ok || a.Type != moduleRoot || after[0] != '.' {
			return Addr{}, fmt.Errorf(`%q is not an address: write TYPE.name, TYPE.name[0] or TYPE.name["key"], `+
				`with module.name. before it if it is in a module. A shell needs 'single quotes' around a key`, s)
		}
		module, rest = a.String()+".", after[1:]
	}
}

// cutStep splits s after its first TYPE.name[key].
func cutStep(s string) (a Addr, rest string, ok bool) {
	a.Type, s, ok = strings.Cut(s, ".")
	end := strings.IndexAny(s, ".[")
	if end < 0 {
		end = len(s)
	}
	if a.Name, s = s[:end], s[end:]; !strings.HasPrefix(s, "[") {
		return a, s, ok
	}
	quoted, _ := strconv.QuotedPrefix(s[1:]) // empty for an index
	end = len(quoted) + strings.IndexByte(s[len(quoted)+1:], ']') + 2
	a.key = s[:end]
	return a, s[end:], strings.HasSuffix(a.key, "]")
}

// normalizeKey spells the key as a walk does, and reports whether it is valid.
func (a *Addr) normalizeKey() bool {
	if a.key == "" {
		return true
	}
	key := a.key[1 : len(a.key)-1]
	if i, err := strconv.Atoi(key); err == nil && i >= 0 {
		if key[0] < '1' { // it has a sign or starts with a zero
			*a = a.withIndex(i)
		}
		return true
	}
	text, err := strconv.Unquote(key)
	*a = a.withKey(text)
	return err == nil && key[0] == '"'
}

// validName spares HCL's lexer for the usual names.
func validName(s string) bool {
	plain := s != "" && s[0] > '9' && !strings.ContainsFunc(s, func(r rune) bool {
		return r != '_' && r != '-' && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9')
	})
	return plain || s != "" && hclsyntax.ValidIdentifier(s)
}

func (a Addr) withIndex(i int) Addr {
	a.key = "[" + strconv.Itoa(i) + "]"
	return a
}

func (a Addr) withKey(k string) Addr {
	a.key = "[" + strconv.Quote(k) + "]"
	return a
}

// in returns a's type, name and key inside a module, which is zero for the lab itself.
func (a Addr) in(module Addr) Addr {
	if a.module = ""; !module.IsZero() {
		a.module = module.String() + "."
	}
	return a
}

// outermost returns the first step of a, and the address inside it, which is zero after the last.
func (a Addr) outermost() (step, inner Addr) {
	if a.module == "" {
		return a, Addr{}
	}
	step, rest, _ := cutStep(a.module)
	a.module = rest[1:]
	return step, a
}

// Block returns the address of the block that a is an instance of: a without its key and without those of its modules.
func (a Addr) Block() string {
	step, inner := a.outermost()
	if name := step.Type + "." + step.Name; !inner.IsZero() {
		return name + "." + inner.Block()
	}
	return a.Type + "." + a.Name
}

// Key returns the instance's index with its brackets, or "" if its block has neither count nor for_each.
func (a Addr) Key() string { return a.key }

// IsZero reports whether a names nothing.
func (a Addr) IsZero() bool { return a == Addr{} }

// Covers reports whether a is b, the block of which b is an instance, or a module that holds b.
// Wherever a leaves out a key, it covers all.
func (a Addr) Covers(b Addr) bool {
	x, a := a.outermost()
	y, b := b.outermost()
	return x.Type == y.Type && x.Name == y.Name && (x.key == "" || x.key == y.key) && (a.IsZero() || a.Covers(b))
}

// Compare orders addresses by module, type, name and key, with [2] before [10] and the lab's own
// resources before those of its modules.
func (a Addr) Compare(b Addr) int {
	switch {
	case a.module == b.module:
		return a.compareStep(b)
	case a.module == "" || b.module == "":
		return cmp.Compare(a.module, b.module)
	}
	x, a := a.outermost()
	y, b := b.outermost()
	return cmp.Or(x.compareStep(y), a.Compare(b))
}

func (a Addr) compareStep(b Addr) int {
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
	return a.module + a.Type + "." + a.Name + a.key
}

// Short returns the names and keys without the types, to name other things after:
// m["a"].lab[0] for module.m["a"].cluster.lab[0].
func (a Addr) Short() string {
	step, inner := a.outermost()
	if inner.IsZero() {
		return step.Name + step.key
	}
	return step.Name + step.key + "." + inner.Short()
}

// MarshalText implements [encoding.TextMarshaler].
func (a Addr) MarshalText() ([]byte, error) { return []byte(a.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (a *Addr) UnmarshalText(text []byte) (err error) {
	*a, err = ParseAddr(string(text))
	return err
}
