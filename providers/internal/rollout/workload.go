package rollout

import (
	"cmp"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"vlab/internal/kube"
)

// RevisionAnnotation on a pod tells the template that it was made from.
const RevisionAnnotation = "vlab/revision"

// workload has those fields of all kinds that tell how far a rollout is.
type workload struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Spec struct {
		corev1.PodSpec `json:",inline"`

		Replicas int                    `json:"replicas"`
		Paused   bool                   `json:"paused"`
		Suspend  bool                   `json:"suspend"`
		Template corev1.PodTemplateSpec `json:"template"`
		Strategy struct {
			Type          string `json:"type"`
			RollingUpdate struct {
				Partition int `json:"partition"`
			} `json:"rollingUpdate"`
		} `json:"updateStrategy"`
	} `json:"spec"`
	Status struct {
		Observed   int64              `json:"observedGeneration"`
		Revision   string             `json:"updateRevision"`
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

func (w workload) podSpec() *corev1.PodSpec {
	if w.Kind == "Pod" {
		return &w.Spec.PodSpec
	}
	return &w.Spec.Template.Spec
}

// has reports whether a pod is the workload, or one of its pods of any revision.
func (w workload) has(pod *corev1.Pod) bool {
	owner := metav1.GetControllerOf(pod)
	if owner != nil && w.Kind == "Deployment" {
		return pod.Namespace == w.Namespace && owner.Name == w.Name+"-"+pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey]
	}
	return pod.UID == w.UID || owner != nil && owner.UID == w.UID
}

// stamped reports whether one of its pods is from the template as a manifest has it now.
func (w workload) stamped(pod *corev1.Pod) bool {
	return w.Kind == "Pod" || pod.Annotations[RevisionAnnotation] == w.Spec.Template.Annotations[RevisionAnnotation]
}

// superseded reports whether a StatefulSet or a DaemonSet has changed its template since it made a pod.
func (w workload) superseded(pod *corev1.Pod) bool {
	if w.Kind == "DaemonSet" {
		return pod.Labels["pod-template-generation"] != w.Annotations[appsv1.DeprecatedTemplateGeneration]
	}
	return pod.Labels[appsv1.StatefulSetRevisionLabel] != w.Status.Revision
}

// counts returns how many pods it wants, has from its template, has available, and has at all.
func (w workload) counts() (wanted, updated, available, all int) {
	switch s := w.Status; w.Kind {
	case "DaemonSet":
		return s.Nodes, s.NodesUpdated, s.NodesAvailable, s.Nodes
	case "Deployment", "StatefulSet":
		return w.Spec.Replicas, s.Updated, s.Available, s.Replicas
	default:
		return w.Spec.Replicas, s.Replicas, s.Available, s.Replicas
	}
}

// behind reports whether it has pods of an earlier template.
func (w workload) behind() bool {
	_, updated, _, all := w.counts()
	return updated < all
}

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
	wanted, updated, available, all := w.counts()
	switch {
	case w.Spec.Suspend:
		return ""
	case w.Kind == "Job" && w.condition("Complete") == "":
		return "it is not complete"
	case w.Kind == "Pod" && w.condition("Ready")+w.condition("Succeeded") == "":
		return "it is not ready"
	case w.Kind == "Job" || w.Kind == "Pod":
		return ""
	case !w.observed():
		return "its controller has not seen it"
	case w.Spec.Paused && all == 0: // it was made so, and starts none
		return ""
	case updated < wanted:
		return fmt.Sprintf("%d of its %d pods are new", updated, wanted)
	case all > wanted:
		return "it still has old pods"
	case available < wanted:
		return fmt.Sprintf("%d of its %d pods are available", available, wanted)
	default:
		return ""
	}
}
