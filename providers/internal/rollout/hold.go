package rollout

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"

	"vlab/internal/kube"
)

// hold is a field that keeps a controller from replacing old pods. In a new cluster there are none, so
// a lab that honoured it would measure its own history.
type hold struct {
	path          []string
	value, lifted any
}

func (w workload) hold() (h hold, held bool) {
	if partition := w.Spec.Strategy.RollingUpdate.Partition; partition > 0 {
		return hold{[]string{"spec", "updateStrategy", "rollingUpdate", "partition"}, partition, 0}, true
	}
	return hold{[]string{"spec", "paused"}, true, false}, w.Spec.Paused
}

// push does for a workload with old pods what its controller would not.
func (r *Rollout) push(ctx context.Context, live kube.Live, w workload, pods []*corev1.Pod) (err error) {
	if !w.observed() || !w.behind() {
		return nil
	}
	if h, held := w.hold(); held {
		r.holds[live.Path] = h
		return r.conn.Client.Amend(ctx, live, h.lifted, h.path...)
	}
	for _, pod := range pods {
		// A StatefulSet waits for ever for a broken pod, even if the new revision would mend it.
		stuck := w.Spec.Strategy.Type == "OnDelete" || w.Kind == "StatefulSet" && !kube.PodReady(pod)
		if stuck && w.has(pod) && w.superseded(pod) && pod.DeletionTimestamp == nil {
			err = errors.Join(err, r.conn.Client.DeletePod(ctx, pod))
		}
	}
	return err
}

// restoreHolds puts back what push has lifted. If the step ends sooner, the next apply does.
func (r *Rollout) restoreHolds(ctx context.Context) error {
	for path, h := range r.holds {
		live, err := r.conn.Client.Get(ctx, path)
		if err == nil {
			err = r.conn.Client.Amend(ctx, live, h.value, h.path...)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
