package kubevip

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"vlab/internal/balancer/kubevip"
	"vlab/internal/kube"
	"vlab/schema"
)

//go:embed rbac.yaml
var builtinRBAC string

const (
	none       = "(none)"
	kubeconfig = "/etc/kubernetes/admin.conf"
)

// install is a source that has been fitted to the lab.
type install struct {
	*source
	// template is the static pod's file, if the VIP is the API server's.
	template []byte
	// overrides has all that is no longer as the source had it.
	overrides []override
}

type override struct{ what, old, now string }

// fit changes what must be otherwise for the lab to place, move and watch kube-vip.
func fit(vip resource, img, tag string) (*install, error) {
	s, err := sourceOf(vip.Args)
	if err != nil {
		return nil, err
	}
	in := &install{source: s}
	pod := &s.set.Spec.Template
	in.noteValue("image", strconv.Quote(s.container.Image), strconv.Quote(img))
	s.container.Image = tag
	replace(in, "imagePullPolicy", &s.container.ImagePullPolicy, corev1.PullNever)
	replace(in, "hostNetwork", &pod.Spec.HostNetwork, true)
	replace(in, "affinity", &pod.Spec.Affinity, nil)
	replace(in, "nodeName", &pod.Spec.NodeName, "")
	in.noteValue("label "+kube.NameLabel, show(pod.Labels[kube.NameLabel]), show(kubevip.Name))
	metav1.SetMetaDataLabel(&pod.ObjectMeta, kube.NameLabel, kubevip.Name)
	in.fitOthers()
	if class := pod.Spec.PriorityClassName; !strings.HasPrefix(class, "system-") && (vip.ControlPlane || !in.has("PriorityClass", class)) {
		replace(in, "priorityClassName", &pod.Spec.PriorityClassName, "")
	}
	in.fitEnvironment(vip)
	if vip.ControlPlane {
		err = in.fitStaticPod()
	} else {
		err = in.fitDaemonSet()
	}
	if err != nil {
		return nil, s.doc.Errorf("%w", err)
	}
	return in, nil
}

func (in *install) note(what, old, now string) {
	if old != now {
		in.overrides = append(in.overrides, override{what, old, now})
	}
}

// noteValue is note for an old value that is quoted from the source.
func (in *install) noteValue(what, old, now string) {
	if in.sensitive && old != now && old != none {
		old = schema.SensitiveText
	}
	in.note(what, old, now)
}

func replace[T any](in *install, what string, field *T, value T) {
	in.noteValue(what, show(*field), show(value))
	*field = value
}

// show writes a value on a line of a plan.
func show[T any](value T) string {
	data, _ := json.Marshal(value) // it was read from JSON
	const most = 60
	switch text := []rune(string(data)); {
	case slices.Contains([]string{"null", `""`, "{}", "[]"}, string(text)):
		return none
	case len(text) > most:
		return string(text[:most-1]) + "…"
	default:
		return string(text)
	}
}

func (in *install) has(kind, name string) bool {
	return slices.ContainsFunc(in.others, func(d kube.Document) bool { return d.Is(kind) && d.GetName() == name })
}

// fitOthers moves all that is in kube-vip's namespace along with it, and leaves out what needs more
// than a lab's cluster has.
func (in *install) fitOthers() {
	old := in.namespace()
	in.noteValue("namespace", show(old), show(kubevip.Namespace))
	in.set.Namespace = kubevip.Namespace
	var kept kube.Documents
	for _, d := range in.others {
		if d.Is("Namespace") && d.GetName() == old || d.GroupVersionKind().Group == "monitoring.coreos.com" {
			in.unused = append(in.unused, d)
			continue
		}
		if d.GetNamespace() == old {
			d.SetNamespace(kubevip.Namespace)
		}
		subjects, _ := d.Object["subjects"].([]any)
		for _, item := range subjects {
			if subject, ok := item.(map[string]any); ok && subject["namespace"] == old {
				subject["namespace"] = kubevip.Namespace
			}
		}
		kept = append(kept, d)
	}
	in.others = kept
	for _, d := range in.unused {
		in.note(d.String(), "in the file", "left out")
	}
}

func (in *install) fitDaemonSet() error {
	pod := &in.set.Spec.Template
	in.note("kind", in.doc.GetKind(), "DaemonSet")
	replace(in, "nodeSelector", &pod.Spec.NodeSelector, map[string]string{kubevip.NodeLabel: "true"})
	replace(in, "tolerations", &pod.Spec.Tolerations, []corev1.Toleration{{Operator: corev1.TolerationOpExists}})
	in.set.Spec.Selector = &metav1.LabelSelector{MatchLabels: maps.Clone(pod.Labels)}
	in.noteValue("kubeconfig", show(in.unmountKubeconfig()), none) // workers have none

	if account := cmp.Or(pod.Spec.ServiceAccountName, pod.Spec.DeprecatedServiceAccount, kubevip.Name); !in.has("ServiceAccount", account) {
		pod.Spec.ServiceAccountName = account
		in.note("ServiceAccount "+account, none, "the lab's own, with its role")
		rbac, err := kube.ParseYAML("the lab's role", strings.ReplaceAll(builtinRBAC, "ACCOUNT", strconv.Quote(account)))
		if err != nil {
			return err
		}
		in.others = append(in.others, slices.DeleteFunc(rbac, func(d kube.Document) bool { return in.has(d.GetKind(), d.GetName()) })...)
	} else if pod.Spec.DeprecatedServiceAccount == "" {
		replace(in, "serviceAccountName", &pod.Spec.ServiceAccountName, account)
	}
	in.set.APIVersion, in.set.Kind = "apps/v1", "DaemonSet"
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(in.set)
	delete(fields, "status")
	set := in.doc
	set.Unstructured = &unstructured.Unstructured{Object: fields}
	in.others = append(in.others, set)
	return err
}

// fitStaticPod has kube-vip ask the API server on its own node, which it needs no VIP to reach. A
// static pod can refer to no object in the cluster.
func (in *install) fitStaticPod() (err error) {
	spec := &in.set.Spec.Template.Spec
	in.note("kind", strings.Replace(in.doc.GetKind(), "Pod", "static Pod", 1), "static Pod")
	replace(in, "nodeSelector", &spec.NodeSelector, nil)
	replace(in, "serviceAccountName", &spec.ServiceAccountName, "")
	replace(in, "imagePullSecrets", &spec.ImagePullSecrets, nil)
	spec.DeprecatedServiceAccount = ""
	in.noteValue("kubeconfig", show(in.unmountKubeconfig()), show(kubeconfig))
	for _, v := range spec.Volumes {
		if v.HostPath == nil && v.EmptyDir == nil && v.DownwardAPI == nil {
			return fmt.Errorf("for the API server it runs as a static pod, which cannot mount the volume %q", v.Name)
		}
	}
	const volume = "vlab-kubeconfig"
	spec.Volumes = append(spec.Volumes, corev1.Volume{Name: volume, VolumeSource: corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: kubeconfig}}})
	in.container.VolumeMounts = append(in.container.VolumeMounts, corev1.VolumeMount{Name: volume, MountPath: kubeconfig})
	replace(in, "hostAliases", &spec.HostAliases, []corev1.HostAlias{{IP: "127.0.0.1", Hostnames: []string{"kubernetes"}}})

	pod := corev1.Pod{ObjectMeta: in.set.Spec.Template.ObjectMeta, Spec: *spec}
	pod.APIVersion, pod.Kind, pod.Name, pod.Namespace = "v1", "Pod", in.set.Name, kubevip.Namespace
	in.template, err = template(&pod)
	return err
}

// unmountKubeconfig returns the file on the node that kube-vip took for its kubeconfig, if any.
func (in *install) unmountKubeconfig() (path string) {
	spec, mounts := &in.set.Spec.Template.Spec, &in.container.VolumeMounts
	i := slices.IndexFunc(*mounts, func(m corev1.VolumeMount) bool { return m.MountPath == kubeconfig })
	if i < 0 {
		return ""
	}
	path = (*mounts)[i].Name
	spec.Volumes = slices.DeleteFunc(spec.Volumes, func(v corev1.Volume) bool {
		if v.Name == (*mounts)[i].Name && v.HostPath != nil {
			path = v.HostPath.Path
		}
		return v.Name == (*mounts)[i].Name
	})
	*mounts = slices.Delete(*mounts, i, i+1)
	return path
}
