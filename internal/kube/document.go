package kube

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Document is an object of any kind, as the user wrote it.
type Document struct {
	*unstructured.Unstructured
	origin  origin
	lineage lineage
}

// String names the object for people: "Deployment web".
func (d Document) String() string { return d.GetKind() + " " + d.GetName() }

// Errorf returns an error that says where the object is written.
func (d Document) Errorf(format string, args ...any) error {
	return d.origin.errorf("%s: %w", d, fmt.Errorf(format, args...))
}

// Is reports whether the object is of one of Kubernetes' own kinds of these names.
func (d Document) Is(kinds ...string) bool {
	group := d.GroupVersionKind().Group
	return slices.Contains(kinds, d.GetKind()) && (!strings.Contains(group, ".") || strings.HasSuffix(group, ".k8s.io"))
}

// Label adds a label.
func (d Document) Label(key, value string) { d.Put(value, "metadata", "labels", key) }

// Put sets a field, and makes the maps on the way to it that are missing or null.
func (d Document) Put(value any, path ...string) {
	fields := d.Object
	for _, key := range path[:len(path)-1] {
		next, ok := fields[key].(map[string]any)
		if !ok {
			next = map[string]any{}
			fields[key] = next
		}
		fields = next
	}
	fields[path[len(path)-1]] = value
}

// Data returns the entries of a ConfigMap, or those of a Secret in plain text.
func (d Document) Data() map[string]string {
	entries, _ := d.Object["data"].(map[string]any)
	data := map[string]string{}
	for key, entry := range entries {
		if data[key], _ = entry.(string); d.Is("Secret") {
			plain, _ := base64.StdEncoding.DecodeString(data[key]) // checkTypes has seen it
			data[key] = string(plain)
		}
	}
	return data
}

// foldStringData does what the API server would. Server-side apply cannot tell who owns such entries.
func (d Document) foldStringData() {
	if entries, ok := d.Object["stringData"].(map[string]any); ok && d.Is("Secret") {
		for key, entry := range entries {
			text, _ := entry.(string)
			d.Put(base64.StdEncoding.EncodeToString([]byte(text)), "data", key)
		}
		delete(d.Object, "stringData")
	}
}

// Digest is the same for all spellings of the object.
func (d Document) Digest() string { return Digest(d.Object) }

// Digest returns the SHA-256 of a value's JSON, in hex.
func Digest[T any](value T) string {
	data, _ := json.Marshal(value) // it is made of what JSON was read into
	return fmt.Sprintf("%x", sha256.Sum256(data))
}

// Documents are objects in the order in which they were written.
type Documents []Document

// Digest depends neither on the objects' spelling nor on their order.
func (all Documents) Digest() string {
	var digests []string
	for _, d := range all {
		digests = append(digests, d.Digest())
	}
	slices.Sort(digests)
	return Digest(digests)
}

// Meaning is for [schema.Withheld]: comments and layout are no part of it.
func Meaning(text string) string {
	all, err := ParseYAML("", text)
	if err != nil {
		return text
	}
	return all.Digest()
}

// Distinct refuses an object that is written twice. One without a namespace is in the given one.
func (all Documents) Distinct(namespace string) error {
	seen := map[string]origin{}
	for _, d := range all {
		key := d.Key(namespace)
		if first, ok := seen[key]; ok {
			return d.Errorf("it is already in %s, line %d", first.name, first.line)
		}
		seen[key] = d.origin
	}
	return nil
}

// Key tells an object from all others in a cluster: "Deployment.apps shop/web". It leaves out the
// namespace that is the default.
func (d Document) Key(namespace string) string {
	name := d.GetName()
	if own := cmp.Or(d.GetNamespace(), namespace); own != namespace {
		name = own + "/" + name
	}
	return d.GroupVersionKind().GroupKind().String() + " " + name
}

// Clone returns a deep copy.
func (all Documents) Clone() Documents {
	clone := slices.Clone(all)
	for i, d := range clone {
		clone[i].Unstructured = d.DeepCopy()
	}
	return clone
}
