package kube

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestImageName(t *testing.T) {
	for ref, want := range map[string]string{
		"nginx":                        "docker.io/library/nginx:latest",
		"istio/proxyv2:1.30.3":         "docker.io/istio/proxyv2:1.30.3",
		"docker.io/istio/proxyv2:1":    "docker.io/istio/proxyv2:1",
		"localhost/proxy:1":            "localhost/proxy:1",
		"mesh.example:5000/a/proxy:v1": "mesh.example:5000/a/proxy:v1",
	} {
		if got := ImageName(ref); got != want {
			t.Errorf("%s is %s, want %s", ref, got, want)
		}
	}
}

// meshed returns a pod whose init container has finished at its third try, and whose native sidecar is in some state.
func meshed(pull corev1.PullPolicy, restarts int32, waiting string) *corev1.Pod {
	return &corev1.Pod{
		Spec: corev1.PodSpec{
			InitContainers: []corev1.Container{
				{Name: "init"},
				{Name: "proxy", Image: "mesh/proxy:1", ImagePullPolicy: pull, RestartPolicy: new(corev1.ContainerRestartPolicyAlways)},
			},
			Containers: []corev1.Container{{Name: "app"}},
		},
		Status: corev1.PodStatus{
			Phase: corev1.PodRunning,
			InitContainerStatuses: []corev1.ContainerStatus{
				{Name: "init", RestartCount: 2, State: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{Reason: "Completed"}}},
				{Name: "proxy", RestartCount: restarts, State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: waiting}}},
			},
			ContainerStatuses: []corev1.ContainerStatus{{Name: "app", State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}}},
		},
	}
}

func TestANativeSidecarCountsAndAnInitContainerDoesNot(t *testing.T) {
	pod := meshed(corev1.PullIfNotPresent, 1, "CrashLoopBackOff")
	if Restarts(pod) != 1 || !BackingOff(pod) || PodState(pod) != "CrashLoopBackOff" {
		t.Errorf("%d restarts, backing off: %t, state %s", Restarts(pod), BackingOff(pod), PodState(pod))
	}
	pod.Status.InitContainerStatuses[1] = corev1.ContainerStatus{Name: "proxy", State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}}
	if Restarts(pod) != 0 || BackingOff(pod) || Broken(pod) || PodState(pod) != "Running" {
		t.Errorf("at rest: %d restarts, backing off: %t, state %s", Restarts(pod), BackingOff(pod), PodState(pod))
	}
}

func TestPullAdvice(t *testing.T) {
	for want, pod := range map[string]*corev1.Pod{
		"the node lacks mesh/proxy:1 for the container proxy": meshed(corev1.PullIfNotPresent, 0, "ErrImagePull"),
		"the container proxy has the pull policy Always":      meshed(corev1.PullAlways, 0, "ImagePullBackOff"),
	} {
		if got := pullAdvice(pod); !strings.HasPrefix(got, want) {
			t.Errorf("%q, want %q", got, want)
		}
	}
	if got := pullAdvice(meshed(corev1.PullAlways, 1, "CrashLoopBackOff")); got != "" {
		t.Errorf("a pod that has its images: %q", got)
	}
}

// With a registry in reach such a pod runs, but not the content that the results name.
func TestCheckPulls(t *testing.T) {
	loaded := []string{"docker.io/mesh/proxy:1"}
	if CheckPulls(meshed(corev1.PullAlways, 0, ""), loaded) == nil {
		t.Error("a pod may pass over the loaded image")
	}
	if err := CheckPulls(meshed(corev1.PullIfNotPresent, 0, ""), loaded); err != nil {
		t.Error(err)
	}
	if err := CheckPulls(meshed(corev1.PullAlways, 0, ""), []string{"docker.io/mesh/proxy:2"}); err != nil {
		t.Error(err)
	}
}
