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
	configs := map[kube.Name][]string{}
	for _, d := range docs {
		if d.Is("ConfigMap", "Secret") {
			name := kube.Name{Namespace: cmp.Or(d.GetNamespace(), Namespace), Name: d.GetName()}
			configs[name] = append(configs[name], d.Digest())
		}
	}
	for _, d := range docs {
		spec, ok := d.Object["spec"].(map[string]any)
		if !ok || !d.Is("Deployment", "StatefulSet", "DaemonSet", "Job") {
			continue
		}
		parts := []string{d.Key(Namespace), kube.Digest(spec["template"])}
		for _, name := range slices.Compact(slices.Sorted(slices.Values(namesIn(spec["template"])))) {
			parts = append(parts, configs[kube.Name{Namespace: cmp.Or(d.GetNamespace(), Namespace), Name: name}]...)
		}
		slices.Sort(parts)
		d.Put(images.Short(kube.Digest(parts)), "spec", "template", "metadata", "annotations", rollout.RevisionAnnotation)
	}
}

// namesIn returns all that may be the name in a reference, anywhere in a value.
func namesIn(value any) (names []string) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			names = append(names, namesIn(item)...)
		}
	case map[string]any:
		for key, field := range value {
			if text, ok := field.(string); ok && (key == "name" || key == "secretName") {
				names = append(names, text)
			}
			names = append(names, namesIn(field)...)
		}
	}
	return names
}
