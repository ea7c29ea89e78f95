package fault

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"vlab/schema"
)

func scaleIn() Kind {
	return Kind{
		Name: "scale_in",
		Doc: "The workload's Deployment is scaled down. Replicas stop gracefully, and no new ones take their place. " +
			"It stands for an autoscaler that removes replicas.",
		Proof:   "The API server shows `count` replicas terminating.",
		Undo:    "vlab scales the Deployment up again.",
		Model:   "The same as for [`pod_delete`](#pod_delete).",
		Args:    []schema.Field{count},
		Resolve: resolveDeparture(armScaleIn),
	}
}

func armScaleIn(env Env, n int) (*Injection, error) {
	name, err := env.Workload.Deployment()
	if err != nil {
		return nil, Mistake{err}
	}
	before := staying(env)
	// Right after an undo, the watch may not have its new pod yet.
	owner := env.Conn.View.Deployments.Get(name.Namespace, name.Name)
	if owner == nil || int(*owner.Spec.Replicas) != len(before) {
		return nil, fmt.Errorf("the Deployment %s is being scaled", name)
	}
	if _, err := pick(env, max(len(before), n)); err != nil {
		return nil, err
	}
	injection := &Injection{
		Actions: undoEdit("deployment", owner.ObjectMeta, fmt.Sprintf(`{"spec":{"replicas":%d}}`, len(before))),
		Locks:   []string{"the scale of " + name.String()},
		Do: func(ctx context.Context) error {
			return env.Conn.Client.Scale(ctx, name, len(before)-n)
		},
	}
	// Which replicas leave is the ReplicaSet's choice.
	injection.Proof = Soon(func(context.Context) error {
		injection.Replicas = slices.DeleteFunc(slices.Clone(before), func(pod *corev1.Pod) bool { return !isLeaving(env, pod) })
		if len(injection.Replicas) < n {
			return fmt.Errorf("%d of %d replicas are stopping", len(injection.Replicas), n)
		}
		return nil
	})
	injection.Work = until(func() error { return replaced(env, injection.Replicas, 0) })
	return injection, nil
}
