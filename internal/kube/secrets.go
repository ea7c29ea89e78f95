package kube

import (
	"strings"

	"vlab/internal/redact"
)

// AddSecrets tells r the values of the Secrets. If the text itself is a secret, that goes for the
// containers' variables and arguments too, which a program may echo one by one.
func (all Documents) AddSecrets(r *redact.Redactor) {
	for _, d := range all {
		if d.Is("Secret") {
			for _, value := range d.Data() {
				r.Add(value)
			}
		}
		eachSetting(d.Object, "", r.AddIfPart)
	}
}

// eachSetting looks at any depth, since custom resources have pod templates too.
func eachSetting(value any, key string, visit func(string)) {
	switch value := value.(type) {
	case map[string]any:
		for key, field := range value {
			eachSetting(field, key, visit)
		}
	case []any:
		for _, item := range value {
			eachSetting(item, key, visit)
		}
	case string:
		if key == "value" {
			visit(value)
		} else if _, given, ok := strings.Cut(value, "="); ok && (key == "args" || key == "command") {
			visit(given)
		}
	}
}
