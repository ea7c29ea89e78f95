package kubevip

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"vlab/internal/kube"
)

// lookup returns the entries of a ConfigMap or a Secret in the same file.
type lookup func(kind, name string) (map[string]string, bool)

// readVariables returns the environment that the kubelet gives a container.
func readVariables(c *corev1.Container, find lookup) (map[string]setting, error) {
	variables := map[string]setting{}
	// One that is optional may well be there in the user's cluster.
	missing := func(what string) error {
		return fmt.Errorf("its environment comes from %s, which is not in the same file. Add that, so that vlab can read it", what)
	}
	var errs []error
	for _, from := range c.EnvFrom {
		var kind, name string
		if ref := from.ConfigMapRef; ref != nil {
			kind, name = "ConfigMap", ref.Name
		} else if ref := from.SecretRef; ref != nil {
			kind, name = "Secret", ref.Name
		}
		data, ok := find(kind, name)
		if !ok {
			errs = append(errs, missing("the "+kind+" "+name))
		}
		for key, text := range data {
			variables[from.Prefix+key] = setting{text: text, secret: kind == "Secret"}
		}
	}
	take := func(variable, kind, name, key string, optional *bool) {
		data, found := find(kind, name)
		if text, ok := data[key]; ok {
			variables[variable] = setting{text: text, secret: kind == "Secret"}
		} else if !found || !kube.ValueOf(optional) {
			errs = append(errs, missing("the key "+key+" of the "+kind+" "+name))
		}
	}
	for _, v := range c.Env {
		switch from := v.ValueFrom; {
		case from == nil:
			variables[v.Name] = expand(v.Value, variables)
		case from.ConfigMapKeyRef != nil:
			take(v.Name, "ConfigMap", from.ConfigMapKeyRef.Name, from.ConfigMapKeyRef.Key, from.ConfigMapKeyRef.Optional)
		case from.SecretKeyRef != nil:
			take(v.Name, "Secret", from.SecretKeyRef.Name, from.SecretKeyRef.Key, from.SecretKeyRef.Optional)
		default:
			variables[v.Name] = setting{field: fieldOf(from)}
		}
	}
	return variables, errors.Join(errs...)
}

func fieldOf(source *corev1.EnvVarSource) string {
	if source.FieldRef != nil {
		return source.FieldRef.FieldPath
	}
	return "resources"
}

var reference = regexp.MustCompile(`\$\$|\$\([^)]*\)`)

// expand replaces $(NAME) as the kubelet does.
func expand(text string, variables map[string]setting) (s setting) {
	if !strings.Contains(text, "$") {
		return setting{text: text}
	}
	s.text = reference.ReplaceAllStringFunc(text, func(match string) string {
		if match == "$$" {
			return "$"
		}
		value, ok := variables[match[len("$("):len(match)-1]]
		if !ok {
			return match
		}
		s.secret, s.field = s.secret || value.secret, cmp.Or(s.field, value.field)
		return value.text
	})
	return s
}
