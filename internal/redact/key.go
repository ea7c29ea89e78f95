package redact

import (
	"regexp"
	"slices"
	"strings"
)

// privateKey matches one in PEM, however its lines are indented or escaped. One without an end was cut short.
var privateKey = regexp.MustCompile(`(?s)-----BEGIN [A-Z0-9 ]*PRIVATE KEY-----.*?(-----END [A-Z0-9 ]*PRIVATE KEY-----|\z)`)

// HasPrivateKey reports whether text has the PEM label of a private key, plain or in base64 at any of its
// three offsets, as a Secret has it.
func HasPrivateKey(text string) bool {
	labels := []string{"PRIVATE KEY", "UFJJVkFURSBLRV", "BSSVZBVEUgS0VZ", "QUklWQVRFIEtFW"}
	return slices.ContainsFunc(labels, func(label string) bool { return strings.Contains(text, label) })
}

// withoutKeys takes out what is a secret whether or not the lab says so.
func withoutKeys(text string) string {
	if !strings.Contains(text, "PRIVATE KEY-----") { // far quicker than the pattern
		return text
	}
	return privateKey.ReplaceAllLiteralString(text, Mark)
}
