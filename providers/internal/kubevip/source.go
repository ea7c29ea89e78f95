package kubevip

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"vlab/internal/balancer/kubevip"
	"vlab/internal/kube"
	"vlab/internal/phrase"
)

// source is the YAML that kube-vip is installed from.
type source struct {
	workload
	// others are the objects that go with it. unused are the kube-vips for another mode, and what a lab cannot run.
	others, unused kube.Documents
	// Only a chart has these.
	crds, preInstall, postInstall kube.Documents
	// carrier is the object whose text kube-vip is embedded in, if it is.
	carrier string
	// sensitive is set if the text is, so that no value from it may be shown.
	sensitive bool
	// builtin is set for vlab's own, of which a plan lists no overrides.
	builtin bool
}

// workload is a DaemonSet or a Pod that runs kube-vip.
type workload struct {
	doc kube.Document
	// set has a Pod as its template.
	set *appsv1.DaemonSet
	// container lies inside set.
	container *corev1.Container
	settings  settings
}

// findSource finds kube-vip among objects, and in the texts that they carry. The mode, which may be empty, chooses
// among several.
func findSource(name string, docs kube.Documents, mode string) (*source, error) {
	carried, err := embeddedSources(docs)
	if err != nil {
		return nil, err
	}
	isCarrier := func(d kube.Document) bool {
		return slices.ContainsFunc(carried, func(s *source) bool { return s.carrier == d.String() })
	}
	found, err := sourcesIn(slices.DeleteFunc(slices.Clone(docs), isCarrier))
	if err != nil {
		return nil, err
	}
	if found = append(found, carried...); len(found) == 0 {
		return nil, cmp.Or(explainAbsence(docs), fmt.Errorf("%s has no DaemonSet or Pod that runs kube-vip's manager", name))
	}
	var fitting []*source
	var unused kube.Documents
	for _, s := range found {
		if len(found) == 1 || mode == "" || s.settings.serves(mode) {
			fitting = append(fitting, s)
		} else {
			unused = append(unused, s.doc)
		}
	}
	switch len(fitting) {
	case 0:
		return nil, fmt.Errorf("no kube-vip in %s is for the mode %q", name, mode)
	case 1:
		fitting[0].unused = unused
		return fitting[0], nil
	}
	var names []string
	for _, s := range fitting {
		names = append(names, strings.TrimSuffix(s.doc.String()+" in "+s.carrier, " in "))
	}
	advice := `Choose one with mode = "services" or "control_plane", or remove the others`
	if mode == servicesMode || mode == controlPlaneMode {
		advice = "Remove all but one"
	}
	return nil, fmt.Errorf("%s all run kube-vip, and a cluster can have one. %s", phrase.And(names), advice)
}

// sourcesIn returns each kube-vip with all the objects that are none.
func sourcesIn(docs kube.Documents) (found []*source, err error) {
	if err := docs.Distinct(kubevip.Namespace); err != nil {
		return nil, err
	}
	var others kube.Documents
	for _, d := range docs {
		switch w, err := readWorkload(d, docs); {
		case err != nil:
			return nil, d.Errorf("%w", err)
		case w.container == nil:
			others = append(others, d)
		default:
			found = append(found, &source{workload: w})
		}
	}
	for _, s := range found {
		s.others = others
	}
	return found, nil
}

// readWorkload returns one without a container if the object is not kube-vip.
func readWorkload(d kube.Document, all kube.Documents) (workload, error) {
	w := workload{doc: d, set: &appsv1.DaemonSet{}}
	var err error
	switch convert := runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation; {
	case d.Is("DaemonSet", "Deployment", "StatefulSet"):
		err = convert(d.Object, w.set, true)
	case d.Is("Pod"):
		var pod corev1.Pod
		err = convert(d.Object, &pod, true)
		w.set.Name, w.set.Namespace, w.set.Spec.Template.Spec = pod.Name, pod.Namespace, pod.Spec
		w.set.Spec.Template.Labels, w.set.Spec.Template.Annotations = pod.Labels, pod.Annotations
	}
	containers := w.set.Spec.Template.Spec.Containers
	i := slices.IndexFunc(containers, isKubeVIP)
	if i < 0 {
		return w, nil
	}
	w.container = &containers[i]
	switch {
	case !d.Is("DaemonSet", "Pod"):
		return w, errors.New("vlab can move kube-vip only as a DaemonSet or a static pod")
	case err != nil:
		return w, err
	case slices.ContainsFunc(containers[i+1:], isKubeVIP):
		return w, errors.New("several of its containers run kube-vip, and a cluster can have one")
	case !slices.Contains(slices.Concat(w.container.Command, w.container.Args), "manager"):
		return w, cmp.Or(checkAge(w.container.Image), errors.New("its args must have manager, and no shell may start it: vlab could not read its flags"))
	}
	w.settings, err = readSettings(w.container, func(kind, name string) (map[string]string, bool) {
		i := slices.IndexFunc(all, func(other kube.Document) bool {
			return other.Is(kind) && other.GetName() == name && (other.GetNamespace() == "" || other.GetNamespace() == w.namespace())
		})
		if i < 0 {
			return nil, false
		}
		return all[i].Data(), true
	})
	return w, err
}

func isKubeVIP(c corev1.Container) bool {
	repository, _, _ := strings.Cut(path.Base(c.Image), ":")
	repository, _, _ = strings.Cut(repository, "@")
	return repository == "kube-vip" || repository == "kube-vip-iptables" || slices.Contains(c.Args, "manager") &&
		(c.Name == kubevip.Name || slices.ContainsFunc(c.Env, func(v corev1.EnvVar) bool { return strings.HasPrefix(v.Name, "vip_") }))
}

func (w workload) namespace() string { return cmp.Or(w.set.Namespace, kubevip.Namespace) }

var generates = regexp.MustCompile(`\bmanifest[\s\\]+(pod|daemonset)\b`)

// explainAbsence names an object that has something else install kube-vip.
func explainAbsence(docs kube.Documents) error {
	for _, d := range docs {
		switch text := strings.Join(textsIn(d.Object), "\n"); {
		case !strings.Contains(text, kubevip.Name):
		case slices.Contains([]string{"HelmRelease", "HelmChart", "HelmChartProxy", "Application"}, d.GetKind()):
			return d.Errorf("it only tells a controller what to install. Give its chart and values to a chart block, and that to from")
		case generates.MatchString(text):
			return d.Errorf("it has each node generate kube-vip's manifest. Run that command, and give its output to from")
		}
	}
	return nil
}

func (s *source) markSensitive() {
	s.sensitive = true
	s.settings.markSensitive()
}
