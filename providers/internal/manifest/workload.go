package manifest

import (
	"cmp"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"vlab/providers/internal/images"
	"vlab/providers/internal/kube"
)

// revisionAnnotation on a pod stands for its workload's template and for what that names.
const revisionAnnotation = "vlab/revision"

// templated returns the kinds that make pods from a template at once.
func templated() []string { return []string{"Deployment", "StatefulSet", "DaemonSet", "Job"} }

// stamp has pods roll when a ConfigMap or a Secret changes that their template names. A cell would
// otherwise measure the old settings, and record the new.
func stamp(docs kube.Documents) {
	for _, d := range docs {
		spec, ok := d.Object["spec"].(map[string]any)
		if !ok || !d.Is(templated()...) {
			continue
		}
		parts := []string{d.Key(namespace), kube.Digest(spec["template"])}
		for _, config := range docs {
			if config.Is("ConfigMap", "Secret") && names(spec["template"], config.GetName()) &&
				cmp.Or(config.GetNamespace(), namespace) == cmp.Or(d.GetNamespace(), namespace) {
				parts = append(parts, config.Digest())
			}
		}
		slices.Sort(parts)
		d.Put(images.Short(kube.Digest(parts)), "spec", "template", "metadata", "annotations", revisionAnnotation)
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

// workload has those fields of all kinds that tell how far a rollout is.
type workload struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Spec struct {
		Replicas int            `json:"replicas"`
		Paused   bool           `json:"paused"`
		Suspend  bool           `json:"suspend"`
		Template map[string]any `json:"template"`
		Strategy struct {
			Type          string `json:"type"`
			RollingUpdate struct {
				Partition int `json:"partition"`
			} `json:"rollingUpdate"`
		} `json:"updateStrategy"`
	} `json:"spec"`
	Status struct {
		Observed   int64              `json:"observedGeneration"`
		Phase      string             `json:"phase"`
		Conditions []metav1.Condition `json:"conditions"`

		Replicas  int `json:"replicas"`
		Updated   int `json:"updatedReplicas"`
		Available int `json:"availableReplicas"`

		Nodes          int `json:"desiredNumberScheduled"`
		NodesUpdated   int `json:"updatedNumberScheduled"`
		NodesAvailable int `json:"numberAvailable"`
	} `json:"status"`
}

func readWorkload(l kube.Live) (w workload, err error) {
	err = runtime.DefaultUnstructuredConverter.FromUnstructured(l.Object, &w)
	return w, err
}

func (w workload) String() string { return w.Kind + " " + w.Name }

func (w workload) is(owner metav1.OwnerReference) bool { return owner.UID == w.UID }

func (w workload) observed() bool { return w.Status.Observed >= w.Generation }

// condition returns the message of a condition that is true, or else "".
func (w workload) condition(name string) string {
	for _, c := range w.Status.Conditions {
		if c.Type == name && c.Status == metav1.ConditionTrue {
			return cmp.Or(c.Message, c.Reason, name)
		}
	}
	if w.Status.Phase == name {
		return name
	}
	return ""
}

// lacks says what is missing of the rollout, or returns "" if it is complete.
func (w workload) lacks() string {
	s := w.Status
	wanted, updated, available, all := w.Spec.Replicas, s.Updated, s.Available, s.Replicas
	if w.Kind == "DaemonSet" {
		wanted, updated, available, all = s.Nodes, s.NodesUpdated, s.NodesAvailable, s.Nodes
	}
	switch {
	case w.Spec.Paused || w.Spec.Suspend:
		return ""
	case w.Kind == "Job" && w.condition("Complete") == "":
		return "it is not complete"
	case w.Kind == "Pod" && w.condition("Ready")+w.condition("Succeeded") == "":
		return "it is not ready"
	case w.Kind == "Job" || w.Kind == "Pod":
		return ""
	case !w.observed():
		return "its controller has not seen it"
	case w.Spec.Strategy.Type != "OnDelete" && updated < wanted-w.Spec.Strategy.RollingUpdate.Partition:
		return fmt.Sprintf("%d of its %d pods are new", updated, wanted)
	case all > wanted:
		return "it still has old pods"
	case available < wanted:
		return fmt.Sprintf("%d of its %d pods are available", available, wanted)
	default:
		return ""
	}
}
