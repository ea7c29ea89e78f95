package install

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"vlab/internal/images"
	"vlab/internal/kube"
	"vlab/internal/phrase"
	"vlab/plan"
	"vlab/providers/internal/attr"
)

// ImagesOf returns the image that replaces each of an object's, by the name that is written there.
func ImagesOf(d kube.Document, r *plan.Resource, in *plan.Lab) map[string]images.Image {
	byName, mapped := Images.Get(r.Args), map[string]images.Image{}
	eachContainer(d.Object, func(container map[string]any) {
		written, _ := container["image"].(string)
		if block := cmp.Or(byName[written], byName[untagged(written)]); !block.IsZero() {
			mapped[written] = attr.ImageOf(in.Get(block))
		}
	})
	return mapped
}

// useImages has the containers start from the loaded copies, and reports whether it knows all their
// contents yet.
func useImages(docs kube.Documents, r *plan.Resource, in *plan.Lab) (known bool, err error) {
	byName, used, seen := Images.Get(r.Args), map[string]bool{}, []string{}
	known = true
	for _, d := range docs {
		eachContainer(d.Object, func(container map[string]any) {
			written, _ := container["image"].(string)
			seen = append(seen, written)
			for _, key := range []string{written, untagged(written)} {
				if block, ok := byName[key]; ok {
					image := attr.ImageOf(in.Get(block))
					container["image"], container["imagePullPolicy"] = image.Tag(), "Never"
					used[key], known = true, known && image.Content != ""
					return
				}
			}
		})
	}
	for _, key := range slices.Sorted(maps.Keys(byName)) {
		if !used[key] {
			return false, fmt.Errorf("no container has the image %q.%s", key, phrase.Suggest(key, slices.Compact(slices.Sorted(slices.Values(seen)))))
		}
	}
	return known, nil
}

func untagged(ref string) string {
	ref, _, _ = strings.Cut(ref, "@")
	if colon := strings.LastIndex(ref, ":"); colon > strings.LastIndex(ref, "/") {
		return ref[:colon]
	}
	return ref
}

// eachContainer looks at any depth, since custom resources have pod templates too.
func eachContainer(value any, visit func(container map[string]any)) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			eachContainer(item, visit)
		}
	case map[string]any:
		for key, field := range value {
			list, _ := field.([]any)
			if key != "containers" && key != "initContainers" {
				eachContainer(field, visit)
				continue
			}
			for _, item := range list {
				if container, ok := item.(map[string]any); ok {
					visit(container)
				}
			}
		}
	}
}
