package kube

import (
	"fmt"
	"slices"

	"github.com/google/go-containerregistry/pkg/name"
	corev1 "k8s.io/api/core/v1"
)

// ImageName returns the full name under which a node's runtime looks an image up: "docker.io/library/nginx:latest" for
// "nginx". What is no name with a tag stays as it is.
func ImageName(ref string) string {
	tag, err := name.NewTag(ref)
	if err != nil {
		return ref
	}
	registry := tag.RegistryStr()
	if registry == name.DefaultRegistry {
		registry = "docker.io"
	}
	return registry + "/" + tag.RepositoryStr() + ":" + tag.TagStr()
}

// ContainersOf returns those of a pod that run an image of one of some full names.
func ContainersOf(pod *corev1.Pod, images ...string) []corev1.Container {
	return slices.DeleteFunc(slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers), func(c corev1.Container) bool {
		return !slices.Contains(images, ImageName(c.Image))
	})
}

// CheckPulls returns an error if a pod would pass over the nodes' copy of an image of one of some full names.
func CheckPulls(pod *corev1.Pod, loaded []string) error {
	if len(loaded) == 0 || Leaving(pod) || Finished(pod) {
		return nil
	}
	for _, c := range ContainersOf(pod, loaded...) {
		if c.ImagePullPolicy == corev1.PullAlways {
			return fmt.Errorf("in the pod %s/%s, %s", pod.Namespace, pod.Name, pullsAlways(c))
		}
	}
	return nil
}

func pullsAlways(c corev1.Container) string {
	return fmt.Sprintf("the container %s has the pull policy Always, and so never runs a loaded copy of %s: have it written with IfNotPresent", c.Name, c.Image)
}

// pullAdvice says what to do about a container of a pod that has no image, or returns "".
func pullAdvice(pod *corev1.Pod) string {
	for _, c := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		lacks := func(s corev1.ContainerStatus) bool {
			return s.Name == c.Name && slices.Contains([]string{"ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull"}, ValueOf(s.State.Waiting).Reason)
		}
		switch {
		case !slices.ContainsFunc(statuses(pod), lacks):
		case c.ImagePullPolicy == corev1.PullAlways:
			return pullsAlways(c)
		default:
			return fmt.Sprintf("the node lacks %s for the container %s: if a webhook adds that, name it in a manifest's injected_images", c.Image, c.Name)
		}
	}
	return ""
}
