package fault

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"vlab/internal/agent"
	"vlab/internal/lab"
	"vlab/schema"
)

func scaleIn() Kind {
	return Kind{
		Name:  "scale_in",
		Doc:   "The workload's Deployment is scaled down, so replicas leave gracefully and none takes their place.",
		Proof: "The watch shows that many replicas stopping.",
		Undo:  "It is scaled up again.",
		Model: "Replicas that leave.",
		Args:  []schema.Field{count},
		Aim:   aimDeparture(armScaleIn),
	}
}

func armScaleIn(bench Bench, n int) (*Injection, error) {
	name, err := bench.Deployment()
	if err != nil {
		return nil, Mistake{err}
	}
	before := bench.Replicas()
	// Right after an undo, the watch may not have its new pod yet.
	if owner := bench.Conn().View.Deployments.Get(name.Namespace, name.Name); owner == nil || int(*owner.Spec.Replicas) != len(before) {
		return nil, fmt.Errorf("the Deployment %s is being scaled", name)
	}
	if _, err := pick(bench, max(len(before), n)); err != nil {
		return nil, err
	}
	restore := lab.Kubectl("scale", "--namespace="+name.Namespace, "deployment/"+name.Name, "--replicas="+strconv.Itoa(len(before)))
	injection := &Injection{
		Kept: map[string]Kept{lab.ControlPlane: {Undo: []agent.Action{restore}}},
		Do: func(ctx context.Context) error {
			return bench.Conn().Client.Scale(ctx, name.Namespace, name.Name, len(before)-n)
		},
	}
	// Which replicas leave is the ReplicaSet's choice.
	injection.Proof = soon(func(context.Context) error {
		injection.Replicas = slices.DeleteFunc(slices.Clone(before), func(pod *corev1.Pod) bool { return !isLeaving(bench, pod) })
		if len(injection.Replicas) < n {
			return fmt.Errorf("%d of %d replicas are stopping", len(injection.Replicas), n)
		}
		return nil
	})
	injection.Work = until(func() error { return replaced(bench, injection.Replicas, 0) })
	return injection, nil
}
