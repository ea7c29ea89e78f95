package kubevip

import (
	"cmp"
	"errors"
	"fmt"
	"path"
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
	// others are the remaining objects, and unused the kube-vips for another mode.
	others, unused kube.Documents
	// sensitive is set if the text is, so that no value from it may be shown.
	sensitive bool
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

// parseSource finds kube-vip in a text. The mode, which may be empty, chooses among several.
func parseSource(name, text, mode string, sensitive bool) (*source, error) {
	docs, err := kube.ParseYAML(name, text)
	if err == nil {
		err = docs.Distinct(kubevip.Namespace)
	}
	if err != nil {
		return nil, err
	}
	s := source{sensitive: sensitive}
	var found []workload
	for _, d := range docs {
		switch w, err := readWorkload(d, docs); {
		case err != nil:
			return nil, d.Errorf("%w", err)
		case w.container == nil:
			s.others = append(s.others, d)
		default:
			found = append(found, w)
		}
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("%s has no DaemonSet or Pod that runs kube-vip's manager", name)
	}
	var fitting []string
	for _, w := range found {
		if len(found) == 1 || mode == "" || w.settings.serves(mode) {
			s.workload, fitting = w, append(fitting, w.doc.String())
		} else {
			s.unused = append(s.unused, w.doc)
		}
	}
	switch {
	case len(fitting) == 0:
		return nil, fmt.Errorf("no kube-vip in %s is for the mode %q", name, mode)
	case len(fitting) > 1:
		return nil, fmt.Errorf("%s all run kube-vip, and a cluster can have one. Choose by mode, or remove the others", phrase.And(fitting))
	}
	if sensitive {
		s.settings.markSensitive()
	}
	return &s, nil
}

// readWorkload returns one without a container if the object is not kube-vip.
func readWorkload(d kube.Document, all kube.Documents) (workload, error) {
	w := workload{doc: d, set: &appsv1.DaemonSet{}}
	var err error
	switch convert := runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation; {
	case d.Is("DaemonSet"):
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
	if err != nil {
		return w, err
	}
	w.container = &containers[i]
	if !slices.Contains(slices.Concat(w.container.Command, w.container.Args), "manager") {
		return w, errors.New("its args must have manager, and no shell may start it: vlab could not read its flags")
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
