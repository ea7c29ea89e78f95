package install

import (
	"cmp"
	"slices"

	"vlab/internal/images"
	"vlab/internal/kube"
	"vlab/providers/internal/rollout"
)

// stamp puts a digest of a template, and of the manifest's ConfigMaps and Secrets that it names, on
// the template. It is part of the manifest's content, so another formula would start new series.
func stamp(docs kube.Documents) {
	for _, d := range docs {
		spec, ok := d.Object["spec"].(map[string]any)
		if !ok || !d.Is("Deployment", "StatefulSet", "DaemonSet", "Job") {
			continue
		}
		parts := []string{d.Key(Namespace), kube.Digest(spec["template"])}
		for _, config := range docs {
			if config.Is("ConfigMap", "Secret") && names(spec["template"], config.GetName()) &&
				cmp.Or(config.GetNamespace(), Namespace) == cmp.Or(d.GetNamespace(), Namespace) {
				parts = append(parts, config.Digest())
			}
		}
		slices.Sort(parts)
		d.Put(images.Short(kube.Digest(parts)), "spec", "template", "metadata", "annotations", rollout.RevisionAnnotation)
	}
}

// names reports whether a reference to that name is anywhere in a value.
func names(value any, name string) bool {
	switch value := value.(type) {
	case []any:
		return slices.ContainsFunc(value, func(item any) bool { return names(item, name) })
	case map[string]any:
		for key, field := range value {
			if text, ok := field.(string); ok && text == name && (key == "name" || key == "secretName") || names(field, name) {
				return true
			}
		}
	}
	return false
}
