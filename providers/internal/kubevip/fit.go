package kubevip

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"vlab/internal/balancer/kubevip"
	"vlab/internal/images"
	"vlab/internal/kube"
	"vlab/schema"
)

const none = "(none)"

// install is a source that has been fitted to the lab.
type install struct {
	*source
	layout
	// namespaces are those that its objects and its Leases need, and namespaceLabels those that the source gives them.
	namespaces      []string
	namespaceLabels map[string]map[string]string
	// account is the service account that the lab must add, if any.
	account string
	// overrides has all that is no longer as the user wrote it.
	overrides []override
}

type override struct{ what, old, now string }

// fitted returns what checked arguments install from the input.
func (in input) fitted(vip resource, img images.Image) (*install, error) {
	s, err := in.source(vip.Args)
	if err != nil {
		return nil, err
	}
	s.settings.release = vip.Release
	return s.fit(vip, img)
}

// fit changes what must be otherwise for the lab to place, move and watch kube-vip.
func (s *source) fit(vip resource, img images.Image) (*install, error) {
	in := &install{source: s, layout: layout{static: s.isStatic(vip.Args)}, namespaceLabels: map[string]map[string]string{}}
	pod := &s.set.Spec.Template
	if s.carrier != "" {
		in.note(s.carrier, "in the file", "only its kube-vip is taken")
	}
	if s.container.Image != img.Source {
		in.noteValue("image", strconv.Quote(s.container.Image), strconv.Quote(img.Source))
	}
	s.container.Image = img.Tag()
	replace(in, "imagePullPolicy", &s.container.ImagePullPolicy, corev1.PullNever)
	replace(in, "hostNetwork", &pod.Spec.HostNetwork, true)
	replace(in, "affinity", &pod.Spec.Affinity, nil)
	replace(in, "nodeName", &pod.Spec.NodeName, "")
	if pod.Labels[kube.NameLabel] == "" {
		in.note("label "+kube.NameLabel, none, show(kubevip.Name))
		metav1.SetMetaDataLabel(&pod.ObjectMeta, kube.NameLabel, kubevip.Name)
	}
	in.app = kube.Name{Namespace: in.namespace(), Name: pod.Labels[kube.NameLabel]}
	if err := in.fitOthers(); err != nil {
		return nil, err
	}
	if class := pod.Spec.PriorityClassName; !strings.HasPrefix(class, "system-") && (in.static || !in.has("PriorityClass", class)) {
		replace(in, "priorityClassName", &pod.Spec.PriorityClassName, "")
	}
	in.fitSettings(vip)
	if vip.BGP != nil {
		if err := in.fitSession(vip); err != nil {
			return nil, err
		}
	}
	in.access = in.fitAccess(vip)
	if err := in.addVariables(vip.Args); err != nil {
		return nil, err
	}
	if err := in.settings.checkUnambiguous(); err != nil {
		return nil, err
	}
	polls := in.settings.on(loadBalancing) || vip.BGP != nil && in.settings.get(healthCheck).isSet()
	in.checksAPI = servesAPI(vip.Args) && polls || in.container.LivenessProbe != nil
	in.ignoresEndpoints = vip.BGP != nil && in.settings.on(leaderElection)
	in.unmodelled = in.beyondModels(vip.Args)
	if in.static {
		return in, in.fitStaticPod()
	}
	in.fitDaemonSet()
	return in, nil
}

// beyondModels names a setting with which kube-vip does not fail over as the models have it, or returns "".
func (in *install) beyondModels(args *schema.Values) string {
	debounces := func(name string) bool {
		pause, err := time.ParseDuration(in.settings.get(name).text)
		return err == nil && pause > 0
	}
	switch policy := in.set.Spec.Template.Spec.RestartPolicy; {
	case in.settings.on(preserve):
		return preserve
	case servesServices(args) && (debounces(debounceFlag) || debounces(debounce)):
		return "a debounce time"
	case policy != "" && policy != corev1.RestartPolicyAlways:
		return "a restartPolicy other than Always"
	}
	return ""
}

func (in *install) note(what, old, now string) {
	if old != now && !in.builtin {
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
	if !in.builtin {
		in.noteValue(what, show(*field), show(value))
	}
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

// isClustersOwn reports whether an object is a part of Kubernetes itself, as a dump or a folder of static pods has beside
// kube-vip. The lab has its own.
func isClustersOwn(d kube.Document) bool {
	return d.GetNamespace() == metav1.NamespaceSystem && (d.Is("Pod") || slices.Contains([]string{"kube-proxy", "coredns", "kube-dns", "kindnet"}, d.GetName()))
}

// leaveOutUnserved drops the objects whose kinds a new cluster lacks, even with the chart's definitions.
func (in *install) leaveOutUnserved(docs kube.Documents) (kept kube.Documents) {
	for _, d := range docs {
		if kind := d.GroupVersionKind(); kube.IsBuiltin(kind.GroupKind()) || slices.Contains(in.crds.Defined(), kind) {
			kept = append(kept, d)
		} else {
			in.unused = append(in.unused, d)
		}
	}
	return kept
}

// fitOthers leaves out what a lab's cluster has already, and what needs more than it has.
func (in *install) fitOthers() error {
	in.namespaces = append(in.namespaces, in.namespace())
	in.preInstall, in.postInstall = in.leaveOutUnserved(in.preInstall), in.leaveOutUnserved(in.postInstall)
	var kept kube.Documents
	for _, d := range in.leaveOutUnserved(in.others) {
		switch {
		case d.Is("Namespace"):
			in.namespaces, in.namespaceLabels[d.GetName()] = append(in.namespaces, d.GetName()), d.GetLabels()
		case isClustersOwn(d):
			in.unused = append(in.unused, d)
		case d.Is("PersistentVolumeClaim", "PersistentVolume", "CustomResourceDefinition"):
			return fmt.Errorf("%s comes with it, and would lose its data each time that kube-vip is installed anew. Give that to a manifest block", d)
		default:
			kept, in.namespaces = append(kept, d), append(in.namespaces, cmp.Or(d.GetNamespace(), in.namespace()))
		}
	}
	in.others = kept
	for _, d := range in.unused {
		in.note(d.String(), "in the file", "left out")
	}
	return nil
}

func (in *install) fitDaemonSet() {
	pod := &in.set.Spec.Template
	replace(in, "nodeSelector", &pod.Spec.NodeSelector, map[string]string{kubevip.NodeLabel: "true"})
	replace(in, "tolerations", &pod.Spec.Tolerations, []corev1.Toleration{{Operator: corev1.TolerationOpExists}})
	if in.set.Spec.Selector == nil {
		in.set.Spec.Selector = &metav1.LabelSelector{MatchLabels: maps.Clone(pod.Labels)}
	}
}

// fitStaticPod takes out what refers to objects in the cluster, which a static pod may not.
func (in *install) fitStaticPod() error {
	spec := &in.set.Spec.Template.Spec
	replace(in, "nodeSelector", &spec.NodeSelector, nil)
	replace(in, "serviceAccountName", &spec.ServiceAccountName, "")
	replace(in, "serviceAccount", &spec.DeprecatedServiceAccount, "")
	replace(in, "imagePullSecrets", &spec.ImagePullSecrets, nil)
	in.inlineVariables()
	for _, v := range spec.Volumes {
		if v.HostPath == nil && v.EmptyDir == nil && v.DownwardAPI == nil {
			return fmt.Errorf("it runs as a static pod, which cannot mount the volume %q", v.Name)
		}
	}
	return nil
}
