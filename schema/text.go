package schema

import (
	"bytes"
	"unicode"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// toUTF8 drops a byte order mark, and decodes the UTF-16 that one announces.
func toUTF8(data []byte) []byte {
	text, _, _ := transform.Bytes(encoding.BOMOverride(transform.Nop), data) // it replaces what it cannot decode
	return text
}

// plainText returns a file as UTF-8 with Unix line ends.
func plainText(data []byte) []byte {
	return bytes.ReplaceAll(toUTF8(data), []byte("\r\n"), []byte("\n"))
}

// plainSpaces turns the spaces that come with text from a web page or a word processor into
// ordinary ones, except inside strings and comments.
func plainSpaces(src []byte, tokens hclsyntax.Tokens) []byte {
	var out []byte
	done := 0
	for _, t := range tokens {
		if r, _ := utf8.DecodeRune(t.Bytes); t.Type == hclsyntax.TokenInvalid && isOddSpace(r) {
			out = append(append(out, src[done:t.Range.Start.Byte]...), ' ')
			done = t.Range.End.Byte
		}
	}
	return append(out, src[done:]...)
}

func isOddSpace(r rune) bool { return unicode.Is(unicode.Zs, r) || r == '\u200b' || r == '\ufeff' }

// checkTokens finds what would make the parser's own errors misleading, or its recursion too deep.
func checkTokens(tokens hclsyntax.Tokens) (diags hcl.Diagnostics) {
	if d := checkNesting(tokens); d != nil {
		return hcl.Diagnostics{d}
	}
	const curly = "“”„‘’«»"
	reported := 0 // a line
	report := func(t hclsyntax.Token, summary, detail string) {
		if t.Range.Start.Line > reported && len(diags) < maxFailures {
			diags, reported = append(diags, errorf(t.Range, summary, "%s", detail)), t.Range.Start.Line
		}
	}
	for i, t := range tokens {
		if bytes.Contains(t.Bytes, []byte{0}) {
			return hcl.Diagnostics{errorf(t.Range, "Not UTF-8",
				"The file has a zero byte, so it is binary, UTF-32, or UTF-16 without a byte order mark. Save it as UTF-8.")}
		}
		// A comment would run on over such a line's end, and take the rest of the file with it.
		if (t.Type == hclsyntax.TokenComment || t.Type == hclsyntax.TokenInvalid) && bytes.Contains(bytes.TrimRight(t.Bytes, "\n"), []byte("\r")) {
			return hcl.Diagnostics{errorf(t.Range, "Unknown line ends", "A line ends with CR alone. Save the file with LF or CRLF.")}
		}
		switch t.Type {
		case hclsyntax.TokenBadUTF8:
			return hcl.Diagnostics{errorf(t.Range, "Not UTF-8", "This character is in another encoding. Save the file as UTF-8.")}
		case hclsyntax.TokenInvalid:
			if t.Bytes[0] == '\x1b' {
				return hcl.Diagnostics{errorf(t.Range, "Terminal colour codes", "The text was captured from coloured output. Copy it again without colour.")}
			}
			if bytes.ContainsAny(t.Bytes, curly) {
				report(t, "Curly quotes", `A string stands in straight quotes, "like this". Type them again in a plain text editor.`)
			}
		case hclsyntax.TokenQuotedNewline:
			if before := tokens[i-1]; bytes.ContainsAny(before.Bytes, curly) {
				report(before, "Curly quotes", `A curly quote cannot end a string. Replace it with a straight one: ".`)
				return diags // the lexer has lost track of what is a string
			}
		}
	}
	return diags
}
