package view

import (
	"fmt"
	"regexp"
	"strings"
)

// markdownText keeps text as it is in a paragraph, a heading or a table's cell of GitHub's Markdown,
// on one line, and lets it mention nobody. It must not stand at the start of a line, nor inside a code span or an HTML block.
func markdownText(text string) string {
	var b strings.Builder
	runes := []rune(printable(text))
	inWord := func(i int) bool {
		return i >= 0 && i < len(runes) && ('a' <= runes[i] && runes[i] <= 'z' || '0' <= runes[i] && runes[i] <= '9')
	}
	for i, r := range runes {
		switch {
		case r == '\n' || r == '\t':
			b.WriteByte(' ')
		case r == '_' && inWord(i-1) && inWord(i+1):
			b.WriteRune(r) // it cannot be emphasis, and names stay legible in the source
		case r == '@' && !inWord(i-1):
			// Mentions are found in the rendered text, so no escape helps. A space of no width does.
			b.WriteString("@&#8203;")
		case strings.ContainsRune("<>&", r):
			b.WriteString(map[rune]string{'<': "&lt;", '>': "&gt;", '&': "&amp;"}[r])
		case strings.ContainsRune("\\`*_[]|~#$", r):
			fmt.Fprintf(&b, `\%c`, r)
		default:
			b.WriteRune(r)
		}
	}
	return b.String()
}

// markdownTable lays out a header and rows, whose cells are Markdown already.
func markdownTable(header []string, rows [][]string) string {
	line := func(cells []string) string { return "| " + strings.Join(cells, " | ") + " |\n" }
	return line(header) + strings.Repeat("|---", len(header)) + "|\n" + strings.Join(each(rows, line), "")
}

// markdownParagraph is [markdownText] for the start of a line or of a list's item, which lead begins. It is empty for no text.
func markdownParagraph(lead, text string) string {
	if text = markdownText(strings.TrimSpace(text)); text == "" {
		return ""
	}
	return lead + blockStart.ReplaceAllString(text, `$1\$2$3`) + "\n"
}

// blockStart matches what would make a list or a rule of a line.
var blockStart = regexp.MustCompile(`^(?:(\d+)([.)])|([-+=]))`)

// markdownCode fences code with more backticks than it has in a row.
func markdownCode(language, code string) string {
	fence := "```"
	for strings.Contains(code, fence) {
		fence += "`"
	}
	return fence + language + "\n" + codeLines(code) + fence + "\n"
}
