package kube

import (
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/kubernetes/scheme"
)

// The groups for which client-go has no types.
const extensionsGroup, registrationGroup = "apiextensions.k8s.io", "apiregistration.k8s.io"

// IsBuiltin reports whether Kubernetes has a kind of its own, in any version.
func IsBuiltin(kind schema.GroupKind) bool {
	return kind.Group == extensionsGroup || kind.Group == registrationGroup || len(scheme.Scheme.VersionsForGroupKind(kind)) > 0
}

// BuiltinKinds returns the kinds that a new cluster of that version serves.
func BuiltinKinds(v *version.Version) []schema.GroupVersionKind {
	reached := func(major, minor int) bool { return v.AtLeast(version.MajorMinor(uint(major), uint(minor))) }
	served := []schema.GroupVersionKind{
		{Group: extensionsGroup, Version: "v1", Kind: "CustomResourceDefinition"},
		{Group: registrationGroup, Version: "v1", Kind: "APIService"},
	}
	for kind, goType := range scheme.Scheme.AllKnownTypes() {
		object, ok := reflect.New(goType).Interface().(interface {
			metav1.Object
			APILifecycleIntroduced() (major, minor int)
		})
		if !ok || !reached(object.APILifecycleIntroduced()) || strings.Contains(kind.Version, "alpha") {
			continue
		}
		if beta, ok := object.(interface{ APILifecycleRemoved() (major, minor int) }); ok {
			const offSince = 24 // the release from which new beta APIs are off by default
			if _, minor := object.APILifecycleIntroduced(); minor >= offSince || reached(beta.APILifecycleRemoved()) {
				continue
			}
		}
		served = append(served, kind)
	}
	return served
}

// Defined returns the kinds that the CustomResourceDefinitions among the objects have a cluster serve.
func (all Documents) Defined() (kinds []schema.GroupVersionKind) {
	for _, d := range all {
		if !d.Is("CustomResourceDefinition") {
			continue
		}
		spec, _ := d.Object["spec"].(map[string]any)
		versions, _ := spec["versions"].([]any)
		for _, item := range versions {
			fields, _ := item.(map[string]any)
			if name, _ := fields["name"].(string); fields["served"] == true {
				kinds = append(kinds, d.defines().WithVersion(name))
			}
		}
	}
	return kinds
}

func (d Document) defines() schema.GroupKind {
	group, _, _ := unstructured.NestedString(d.Object, "spec", "group")
	kind, _, _ := unstructured.NestedString(d.Object, "spec", "names", "kind")
	return schema.GroupKind{Group: group, Kind: kind}
}

// NamespaceNamed returns a Namespace with nothing but its name.
func NamespaceNamed(name string) Document {
	fields := map[string]any{"apiVersion": "v1", "kind": "Namespace", "metadata": map[string]any{"name": name}}
	return Document{Unstructured: &unstructured.Unstructured{Object: fields}, origin: origin{name: "namespace"}}
}

// Place gives a namespace to the objects that name none, and takes it from those of a kind that has none.
// A kind whose definition is elsewhere gets one, which the cluster ignores if it must.
func (all Documents) Place(namespace string) {
	var global []schema.GroupKind
	for _, d := range all {
		if scope, _, _ := unstructured.NestedString(d.Object, "spec", "scope"); d.Is("CustomResourceDefinition") && scope == "Cluster" {
			global = append(global, d.defines())
		}
	}
	for _, d := range all {
		if d.Is(globalKinds()...) || slices.Contains(global, d.GroupVersionKind().GroupKind()) {
			d.SetNamespace("")
		} else if d.GetNamespace() == "" {
			d.SetNamespace(namespace)
		}
	}
}

func globalKinds() []string {
	return []string{
		"APIService", "CSIDriver", "ClusterRole", "ClusterRoleBinding", "CustomResourceDefinition", "DeviceClass", "FlowSchema",
		"IngressClass", "MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding", "MutatingWebhookConfiguration", "Namespace", "Node",
		"PersistentVolume", "PriorityClass", "PriorityLevelConfiguration", "RuntimeClass", "ServiceCIDR", "StorageClass",
		"ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding", "ValidatingWebhookConfiguration", "VolumeAttributesClass",
	}
}
