package kubevip

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"vlab/internal/balancer/kubevip"
	"vlab/internal/kube"
)

// builtinSource returns what is installed without from. It is fitted to the lab as a user's file is, and for the API server
// it becomes a static pod. As YAML it would add a fifth to the time of a small plan.
func builtinSource(routed bool) (*source, error) {
	container := corev1.Container{
		Name: kubevip.Name, Image: defaultImage, Args: []string{"manager"},
		SecurityContext: &corev1.SecurityContext{Capabilities: &corev1.Capabilities{Add: []corev1.Capability{"NET_ADMIN", "NET_RAW"}}},
		Env: []corev1.EnvVar{
			{Name: nodeName, ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: "spec.nodeName"}}},
			// The models rely on these.
			{Name: preserve, Value: "false"},
			{Name: debounce, Value: "0s"},
		},
	}
	medium := []corev1.EnvVar{{Name: arpEnable, Value: "true"}, {Name: "vip_interface", Value: "eth0"}, {Name: leaderElection, Value: "true"}}
	if routed { // every node has the address, and none answers for it on the link
		medium = []corev1.EnvVar{{Name: bgpEnable, Value: "true"}, {Name: "vip_interface", Value: loopback}}
	}
	container.Env = append(medium, container.Env...)
	set := &appsv1.DaemonSet{
		TypeMeta:   metav1.TypeMeta{APIVersion: "apps/v1", Kind: "DaemonSet"},
		ObjectMeta: metav1.ObjectMeta{Name: kubevip.Name, Namespace: kubevip.Namespace, Labels: map[string]string{kube.NameLabel: kubevip.Name}},
	}
	spec := &set.Spec.Template.Spec
	spec.ServiceAccountName, spec.TerminationGracePeriodSeconds, spec.Containers = kubevip.Name, new(int64(10)), []corev1.Container{container}

	w := workload{doc: kube.Document{Unstructured: &unstructured.Unstructured{}}, set: set, container: &spec.Containers[0]}
	var err error
	w.settings, err = readSettings(w.container, nil)
	return &source{workload: w, builtin: true}, err
}
