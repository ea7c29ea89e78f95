package rollout

import (
	"context"

	"vlab/internal/kube"
)

// ChangeImage performs a write that gives an image's full name other content. The next [Rollout.Await] replaces the
// pods that run it.
func ChangeImage(ctx context.Context, client *kube.Client, image string, write func() error) error {
	mark := func() error {
		pods, err := client.Pods(ctx)
		for _, pod := range pods {
			if err == nil && len(kube.ContainersOf(pod, image)) > 0 && pod.Annotations[staleAnnotation] == "" {
				err = client.AnnotatePod(ctx, pod, staleAnnotation, stale)
			}
		}
		return err
	}
	if err := mark(); err != nil {
		return err
	}
	if err := write(); err != nil {
		return err
	}
	return mark() // those that started in between
}
