// Package phrase words numbers, lists and near misses the same way in every message.
package phrase

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/agext/levenshtein"
)

// Duration writes d exactly and without zero units: "1m", not "1m0s".
func Duration(d time.Duration) string {
	s := d.String()
	if strings.HasSuffix(s, "m0s") {
		s = strings.TrimSuffix(s, "0s")
	}
	if strings.HasSuffix(s, "h0m") {
		s = strings.TrimSuffix(s, "0m")
	}
	return s
}

// About rounds d as a person would who gives an estimate.
func About(d time.Duration) string {
	switch {
	case d < time.Minute:
		return Duration(max(d.Round(time.Second), time.Second))
	case d < 3*time.Minute:
		return Duration(d.Round(10 * time.Second))
	default:
		return Duration(d.Round(time.Minute))
	}
}

// Count joins n and a regular noun: "1 run", "2 runs".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Percent writes a part of a whole. Only all of it is 100%, and only nothing is 0%.
func Percent(part, whole int) string {
	percent := (200*part + whole) / max(2*whole, 1)
	if 0 < part && part < whole {
		percent = min(max(percent, 1), 99)
	}
	return strconv.Itoa(percent) + "%"
}

// And lists items as "a, b and c".
func And(items []string) string { return join(items, " and ") }

// Or lists items as "a, b or c".
func Or(items []string) string { return join(items, " or ") }

func join(items []string, last string) string {
	n := len(items)
	if n < 2 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:n-1], ", ") + last + items[n-1]
}

// Quoted returns the items in quotes.
func Quoted(items []string) []string {
	quoted := make([]string, len(items))
	for i, item := range items {
		quoted[i] = strconv.Quote(item)
	}
	return quoted
}

// Suggest returns a sentence to append to an error about got: the choice that was probably
// meant, or else all of them if they are few. It starts with a space unless it is empty.
func Suggest(got string, choices []string) string {
	const tooFar, tooMany = 3, 12
	best, least := "", tooFar
	for _, choice := range choices {
		if d := levenshtein.Distance(strings.ToLower(got), strings.ToLower(choice), nil); d < least && d < len(choice) {
			best, least = choice, d
		}
	}
	switch {
	case best != "":
		return fmt.Sprintf(" Did you mean %q?", best)
	case len(choices) == 0 || len(choices) > tooMany:
		return ""
	default:
		return " Use " + Or(Quoted(choices)) + "."
	}
}

// Sentence turns an error's text into a sentence.
func Sentence(err error) string {
	s := err.Error()
	if s == "" {
		return s
	}
	if !strings.HasSuffix(s, ".") && !strings.HasSuffix(s, "?") {
		s += "."
	}
	// A file's name or an address must stay as it is.
	if word, _, _ := strings.Cut(err.Error(), " "); 'a' <= s[0] && s[0] <= 'z' && !strings.ContainsAny(word, "./_[") {
		s = strings.ToUpper(s[:1]) + s[1:]
	}
	return s
}

// Slug reduces text to at most 24 lower-case letters, digits and inner dashes, which suits host
// names, file names and image names alike. It returns fallback if nothing is left.
func Slug(text, fallback string) string {
	const longest = 24
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })
	slug := strings.Join(words, "-")
	return cmp.Or(strings.TrimRight(slug[:min(len(slug), longest)], "-"), fallback)
}
