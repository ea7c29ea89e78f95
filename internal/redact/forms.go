package redact

import (
	"encoding/base64"
	"encoding/json"
	"html"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// shortest is in bytes. Anything shorter is in most texts by chance, and is mostly a figure there.
const shortest = 4

// forms returns the spellings in which programs echo a value: in base64, and line by line with the
// escapes of URLs, JSON, Go and HTML.
func forms(value string) []string {
	if len(strings.TrimSpace(value)) < shortest {
		return nil
	}
	all := slices.Concat(inBase64(value), inBase64(strings.TrimSpace(value)))
	for line := range strings.Lines(value) {
		// Redacting must not find a secret in its own mark.
		if line = strings.TrimSpace(line); len(line) < shortest || strings.Contains(Mark, line) {
			continue
		}
		asJSON, _ := json.Marshal(line) // a string always has one
		for _, form := range []string{
			line, strings.Join(strings.Fields(line), " "), html.EscapeString(line), inside(string(asJSON)),
			url.QueryEscape(line), url.PathEscape(line), (&url.URL{Path: line}).EscapedPath(), url.User(line).String(),
		} {
			// Errors quote what they wrap, and a log quotes the error.
			quoted := inside(strconv.Quote(form))
			all = append(all, form, quoted, inside(strconv.Quote(quoted)))
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func inside(quoted string) string { return quoted[1 : len(quoted)-1] }

// inBase64 also has the value as part of a longer text, such as "user:password". It is spelled in one
// of three ways there, less the characters that share bits with its neighbours.
func inBase64(value string) (all []string) {
	for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
		padded := encoding.EncodeToString([]byte(value))
		all = append(all, padded, strings.TrimRight(padded, "="))
		for before := range 3 {
			text := encoding.EncodeToString(append(make([]byte, before), value...))
			if own := text[(before*8+5)/6 : (before+len(value))*8/6]; len(own) >= block {
				all = append(all, own)
			}
		}
	}
	return all
}
