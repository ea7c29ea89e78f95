// Package redact takes a lab's secrets out of text that leaves vlab.
package redact

import (
	"cmp"
	"slices"
	"strings"
	"sync"
)

// Mark stands in the place of a secret.
const Mark = "(sensitive)"

// Redactor holds the secrets that are known so far. It is safe for concurrent use. The zero
// Redactor knows only private keys, and a nil one leaves all text as it is.
//
// It works on plain text: redact a field before it is encoded, never a file's bytes.
type Redactor struct {
	mu       sync.RWMutex
	index    index
	added    map[string]bool
	revealed map[string]bool
}

// Add makes a value a secret, in each of its [forms].
func (r *Redactor) Add(value string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.added[value] {
		return
	}
	if r.added == nil {
		r.added = map[string]bool{}
	}
	r.added[value] = true
	for _, form := range forms(value) {
		r.index.add(form)
	}
}

// AddDerived adds a value that was computed from secrets, unless it spells one out. What surrounds
// the secret then, such as a manifest around a token, is public, and errors need its words.
func (r *Redactor) AddDerived(value string) {
	r.mu.RLock()
	covered := r.added[value] || slices.ContainsFunc(r.index.find(value), match.whole)
	r.mu.RUnlock()
	if !covered {
		r.Add(value)
	}
}

// AddIfPart adds a value that is a part of a secret, and may be echoed without the rest. A short one
// is more likely a setting, such as "true" or "eth0".
func (r *Redactor) AddIfPart(value string) {
	r.mu.RLock()
	part := len(value) >= block && r.index.contains(value)
	r.mu.RUnlock()
	if part {
		r.Add(value)
	}
}

// Reveal lets exactly this value through, although it is or will be added.
func (r *Redactor) Reveal(value string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.revealed == nil {
		r.revealed = map[string]bool{}
	}
	r.revealed[value] = true
}

// Text redacts free text, which may quote a secret or any long part of one.
func (r *Redactor) Text(text string) string {
	return r.replace(text, func(m match) bool { return m.whole() || m.cut(text) || m.end-m.start >= fragment })
}

// Value redacts a name or a setting. It leaves parts of secrets alone: a label's key is no secret
// for being in a sensitive manifest.
func (r *Redactor) Value(text string) string {
	return r.replace(text, func(m match) bool { return m.whole() || m.fromStart && truncated(text[m.end:]) })
}

func (r *Redactor) replace(text string, counts func(match) bool) string {
	if r == nil {
		return text
	}
	text = withoutKeys(text)
	r.mu.RLock()
	defer r.mu.RUnlock()
	matches := slices.DeleteFunc(r.index.find(text), func(m match) bool { return !counts(m) })
	if len(matches) == 0 {
		return text
	}
	slices.SortFunc(matches, func(a, b match) int { return cmp.Compare(a.start, b.start) })
	var out strings.Builder
	done := 0
	for len(matches) > 0 {
		start, end := matches[0].start, matches[0].end
		for ; len(matches) > 0 && matches[0].start <= end; matches = matches[1:] {
			end = max(end, matches[0].end)
		}
		if !r.revealed[text[start:end]] {
			out.WriteString(text[done:start] + Mark)
			done = end
		}
	}
	return out.String() + text[done:]
}
