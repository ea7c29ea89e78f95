package redact

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"net/url"
	"strings"
	"testing"
)

func of(secrets ...string) *Redactor {
	var r Redactor
	for _, secret := range secrets {
		r.Add(secret)
	}
	return &r
}

func TestEchoes(t *testing.T) {
	for _, secret := range []string{`p<w "&/ü`, `a&b"c`, "4711", `Tr0ub4dor&3 "correct" horse/battery?`} {
		asJSON, _ := json.Marshal(secret)
		for echo, want := range map[string]string{
			"key=" + secret + ";":                             "key=(sensitive);",
			base64.StdEncoding.EncodeToString([]byte(secret)): "(sensitive)",
			url.QueryEscape("key=" + secret):                  "key%3D(sensitive)",
			"/" + url.PathEscape(secret) + "/":                "/(sensitive)/",
			string(asJSON):                                    `"(sensitive)"`,
			fmt.Sprintf("%q", "line\n"+secret):                `"line\n(sensitive)"`,
			fmt.Sprintf("%q", fmt.Sprintf("Get %q", secret)):  `"Get \"(sensitive)\""`,
			"<b>" + html.EscapeString(secret) + "</b>":        "<b>(sensitive)</b>",
		} {
			if got := of(secret).Text(echo); got != want {
				t.Errorf("%s: got %s, want %s", echo, got, want)
			}
		}
	}
}

func TestInsideBase64(t *testing.T) {
	for _, user := range []string{"me:", "you:", "them:"} {
		header := base64.StdEncoding.EncodeToString([]byte(user + "swordfish\n"))
		if got := of("swordfish").Text(header); len(strings.Replace(got, Mark, "", 1)) > len(header)-11 {
			t.Errorf("%s became %s", header, got)
		}
	}
}

func TestText(t *testing.T) {
	const token = "ghp_0123456789abcdefghijklmnopqrstuvwxyz"
	r := of(token, "first line\n  second line\n}\n", "1", "test", "1234", "sensitive", "https://me:pw@db.example", strings.Repeat("ab", 20))
	for text, want := range map[string]string{
		"bad: second line }":                            "bad: (sensitive) }",
		"got " + token[:10] + "… more":                  "got (sensitive)… more",
		"got " + token[:10]:                             "got (sensitive)",
		"got " + token[:31] + "\n  " + token[31:] + ".": "got (sensitive)\n  (sensitive).",
		"<" + token[5:21] + ">":                         "<(sensitive)>",
		token + token:                                   "(sensitive)",
		"x" + strings.Repeat("ab", 20) + "x":            "x(sensitive)x",
		"a test of 1234.":                               "a (sensitive) of (sensitive).",
		"run 1 of the latest: 0.1234 s, 1234.5, 12345":  "run 1 of the latest: 0.1234 s, 1234.5, 12345",
		"see https://example.org":                       "see https://example.org",
	} {
		if got := r.Text(text); got != want || r.Text(got) != want {
			t.Errorf("%q: got %q and then %q, want %q", text, got, r.Text(got), want)
		}
	}
}

func TestValueKeepsPartsOfASecret(t *testing.T) {
	r := of("labels:\n  app.kubernetes.io/name: web\n", "swordfish-2024")
	for text, want := range map[string]string{
		"label app.kubernetes.io/name": "label app.kubernetes.io/name",
		`"Bearer swordfish-2024"`:      `"Bearer (sensitive)"`,
		`{"key":"swordfish…`:           `{"key":"(sensitive)…`,
	} {
		if got := r.Value(text); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestWhatIsAdded(t *testing.T) {
	r := of("swordfish", "env:\n- {name: password, value: hunter22}\n- {name: arp, value: true}")
	r.AddDerived("readinessProbe: /healthz?key=swordfish")
	r.AddDerived("SWORDFISH")
	r.AddDerived("b9f195c5")
	r.Reveal("b9f195c5")
	for _, value := range []string{"hunter22", "true", "kube-system"} {
		r.AddIfPart(value)
	}
	got := r.Text("readinessProbe: /healthz?key=swordfish SWORDFISH b9f195c5 hunter22 true kube-system")
	if want := "readinessProbe: /healthz?key=(sensitive) (sensitive) b9f195c5 (sensitive) true kube-system"; got != want {
		t.Errorf("got %s", got)
	}
}

func FuzzNoSecretIsLeft(f *testing.F) {
	f.Add("before ", "swordfish", " after")
	f.Add("aaaa", "aaaaaaaaaaaaaaaaab", "aab")
	f.Fuzz(func(t *testing.T, before, secret, after string) {
		if len(secret) < block || strings.ContainsAny(secret, "()") || strings.Contains(Mark, secret) ||
			strings.ContainsFunc(secret, func(r rune) bool { return r <= ' ' || r > '~' }) {
			t.Skip()
		}
		if got := of(secret).Text(strings.ToValidUTF8(before, "") + secret + strings.ToValidUTF8(after, "")); strings.Contains(got, secret) {
			t.Errorf("got %q", got)
		}
	})
}
