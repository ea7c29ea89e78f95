package redact

import (
	"encoding/base64"
	"testing"
)

func TestHasPrivateKey(t *testing.T) {
	for label, want := range map[string]bool{"EC PRIVATE KEY": true, "CERTIFICATE": false} {
		for _, indent := range []string{"", " ", "  "} {
			plain := indent + "-----BEGIN " + label + "-----\nabc"
			for _, text := range []string{plain, base64.StdEncoding.EncodeToString([]byte(plain))} {
				if got := HasPrivateKey(text); got != want {
					t.Errorf("HasPrivateKey(%q) = %v", text, got)
				}
			}
		}
	}
}

func TestAPrivateKeyIsAlwaysASecret(t *testing.T) {
	const certificate = "-----BEGIN CERTIFICATE-----\npublic\n-----END CERTIFICATE-----"
	for text, want := range map[string]string{
		certificate: certificate,
		"key: |\n  -----BEGIN EC PRIVATE KEY-----\n  abc\n  -----END EC PRIVATE KEY-----\nrest": "key: |\n  (sensitive)\nrest",
		`"-----BEGIN PRIVATE KEY-----\nabc\n-----END PRIVATE KEY-----\n" and ` + certificate:    `"(sensitive)\n" and ` + certificate,
		"cannot read -----BEGIN RSA PRIVATE KEY----- abc...":                                    "cannot read (sensitive)",
	} {
		var r Redactor
		if got := r.Text(text); got != want || r.Value(text) != want {
			t.Errorf("%q became %q and %q, want %q", text, got, r.Value(text), want)
		}
	}
}
