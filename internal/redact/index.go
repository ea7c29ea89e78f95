package redact

import (
	"regexp"
	"strings"
	"unicode/utf8"
)

const (
	// block is the length in bytes of the index's keys. A shorter form counts only as a word of its own.
	block = 8
	// fragment is the length from which any part of a form is sure to span one of its blocks.
	fragment = 2 * block
)

// index finds forms, and parts of them, in time that does not grow with their number.
type index struct {
	forms  map[string]bool
	blocks map[string][]position
}

type position struct {
	form   string
	offset int
}

// match is a range of a text that is also in a form.
type match struct {
	start, end int
	// fromStart and toEnd say which of the form's ends it has.
	fromStart, toEnd bool
}

func (m match) whole() bool { return m.fromStart && m.toEnd }

// cut reports whether the rest of the form may have been truncated, or wrapped to another line.
func (m match) cut(text string) bool {
	before, after := strings.TrimRight(text[:m.start], " \t"), text[m.end:]
	return m.fromStart && (after == "" || after[0] == '\n' || truncated(after)) || m.toEnd && (before == "" || strings.HasSuffix(before, "\n"))
}

func truncated(rest string) bool {
	return strings.HasPrefix(rest, "…") || strings.HasPrefix(rest, "...")
}

func (x *index) add(form string) {
	if x.forms[form] {
		return
	}
	if x.forms == nil {
		x.forms, x.blocks = map[string]bool{}, map[string][]position{}
	}
	x.forms[form] = true
	for next := 0; len(form) >= block && next < len(form); next += block {
		offset := min(next, len(form)-block)
		key := form[offset : offset+block]
		// Of a block that a form repeats, as in padding, one place finds the whole form.
		if known := x.blocks[key]; len(known) == 0 || known[len(known)-1].form != form {
			x.blocks[key] = append(known, position{form, offset})
		}
	}
}

func (x *index) contains(part string) bool {
	for form := range x.forms {
		if strings.Contains(form, part) {
			return true
		}
	}
	return false
}

func (x *index) find(text string) (all []match) {
	if len(x.forms) == 0 {
		return nil
	}
	// reached has, for each alignment of a form with the text, how far that has been compared.
	reached := map[position]int{}
	for i := range len(text) {
		for end := i + shortest; end < i+block && end <= len(text); end++ {
			if x.forms[text[i:end]] && isWord(text, i, end) {
				all = append(all, match{i, end, true, true})
			}
		}
		for _, at := range x.blocks[text[i:min(i+block, len(text))]] {
			if alignment := (position{at.form, i - at.offset}); reached[alignment] <= i {
				m := extend(text, i, at)
				all, reached[alignment] = append(all, m), m.end
			}
		}
	}
	return all
}

// extend grows the block at i to all that the text has in common with the form there.
func extend(text string, i int, at position) match {
	shift := i - at.offset
	start, end := i, i+block
	for start > max(shift, 0) && text[start-1] == at.form[start-1-shift] {
		start--
	}
	for end < min(len(text), shift+len(at.form)) && text[end] == at.form[end-shift] {
		end++
	}
	fromStart, toEnd := start == shift, end == shift+len(at.form)
	for start < end && !utf8.RuneStart(text[start]) {
		start++
	}
	for end > start && end < len(text) && !utf8.RuneStart(text[end]) {
		end--
	}
	return match{start, end, fromStart, toEnd}
}

var (
	wordBefore   = regexp.MustCompile(`([[:alnum:]]|\d\.)$`)
	wordAfter    = regexp.MustCompile(`^([[:alnum:]]|\.\d)`)
	escapeBefore = regexp.MustCompile(`(%[[:xdigit:]]{2}|\\[nrt]|\\u[[:xdigit:]]{4}|\x1b\[[\d;]*m)$`)
)

// isWord keeps "test" from being found in "latest", and 1234 in 0.1234.
func isWord(text string, start, end int) bool {
	before := text[max(start-block, 0):start]
	return (!wordBefore.MatchString(before) || escapeBefore.MatchString(before)) && !wordAfter.MatchString(text[end:])
}
