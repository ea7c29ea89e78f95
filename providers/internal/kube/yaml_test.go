package kube

import (
	"strings"
	"testing"
)

const twoMaps = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n  text: |\n    one\n---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: b}\n"

func TestSpellingsMeanTheSame(t *testing.T) {
	const a, b = `{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"a"},"data":{"text":"one\n"}}`, `{apiVersion: v1, kind: ConfigMap, metadata: {name: b}}`
	for name, text := range map[string]string{
		"comments":        "# head\n---\n# Source: empty.yaml\n--- # first\n" + twoMaps + "# tail\n---\n",
		"BOM and CRLF":    "\ufeff" + strings.ReplaceAll(twoMaps, "\n", "\r\n"),
		"no last newline": strings.TrimSpace(twoMaps),
		"other order":     "--- " + b + "\n...\n---\n" + a,
		"a List":          `{"apiVersion":"v1","kind":"List","items":[` + a + "," + b + "]}",
		"kubectl get":     a + "\n---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: b, uid: x, resourceVersion: '7'}, status: {}}",
	} {
		if all, err := ParseYAML("f", text); err != nil || len(all) != 2 || Meaning(text) != Meaning(twoMaps) {
			t.Errorf("%s: got %v, %v", name, all, err)
		}
	}
	if Meaning(strings.Replace(twoMaps, "one", "# one", 1)) == Meaning(twoMaps) {
		t.Error("another value means the same")
	}
}

func TestErrorsGiveThePlaceAndNoValue(t *testing.T) {
	const secret = twoMaps + "---\napiVersion: v1\nkind: Secret\nmetadata: {name: s}\n"
	for text, want := range map[string]string{
		secret + "stringData:\n  key: 4711: x\n":    "in f, document 3, line 16: mapping values are not allowed",
		secret + "stringData: {key: 4711}\n":        "line 12: Secret s: stringData takes no number",
		secret + "stringData: {key: *4711}\n":       "line 12: a key, a tag or an alias is not valid",
		secret + "stringData: {key: !!int x4711}":   "line 12: a key, a tag or an alias is not valid",
		secret + "data: {key: '4711!'}\n":           "Secret s: illegal base64",
		secret + "data: {{ .Values.key4711 }}\n":    "helm template",
		strings.Replace(twoMaps, "---\n", "", 1):    "document 1, line 7: a second object starts here",
		"\n\njust 4711 words":                       "document 1, line 3: a Kubernetes object needs",
		"{apiVersion: v1, kind: List, items: 4711}": "must be a list",
	} {
		if _, err := ParseYAML("f", text); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "4711") {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}
