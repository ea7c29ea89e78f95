package redact

import (
	"regexp"
	"strings"
)

// privateKey matches one in PEM, however its lines are indented or escaped. One without an end was cut short.
var privateKey = regexp.MustCompile(`(?s)-----BEGIN [A-Z0-9 ]*PRIVATE KEY-----.*?(-----END [A-Z0-9 ]*PRIVATE KEY-----|\z)`)

// withoutKeys takes out what is a secret whether or not the lab says so.
func withoutKeys(text string) string {
	if !strings.Contains(text, "PRIVATE KEY-----") { // far quicker than the pattern
		return text
	}
	return privateKey.ReplaceAllLiteralString(text, Mark)
}
