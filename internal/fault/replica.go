package fault

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hashicorp/hcl/v2"
	corev1 "k8s.io/api/core/v1"

	"vlab/internal/kube"
	"vlab/internal/phrase"
	"vlab/internal/predict"
	"vlab/internal/wait"
	"vlab/schema"
)

// replica is a pod behind the Service, as it was when a fault was armed.
type replica struct {
	*corev1.Pod
	node string
}

// pick returns n ready replicas at random, those that most groups of clients use first, and those that another fault has hit last.
func pick(env Env, n int) ([]*corev1.Pod, error) {
	ready := replicasWhere(env, kube.PodReady)
	if all := len(env.Workload.Pods()); all < n {
		return nil, mistake("the Service has only %s", phrase.Count(all, "replica"))
	}
	if len(ready) < n {
		return nil, fmt.Errorf("the fault takes %d replicas, and %d are ready", n, len(ready))
	}
	env.Random.Shuffle(len(ready), func(i, j int) { ready[i], ready[j] = ready[j], ready[i] })
	rank := func(pod *corev1.Pod) int {
		if slices.Contains(env.Hit, pod.Status.PodIP) {
			return len(env.Uses) + 1
		}
		return env.spared(pod)
	}
	slices.SortStableFunc(ready, func(a, b *corev1.Pod) int { return rank(a) - rank(b) })
	return ready[:n], nil
}

// onReplica resolves a fault of one replica, which each injection picks anew.
func onReplica(model func(predict.Situation) predict.Model, arm func(context.Context, Env, replica) (*Injection, error)) Resolver {
	return func(args *schema.Values, in Scene) (Fault, hcl.Diagnostics) {
		return Fault{OfReplicas: true, Model: model, Arm: func(ctx context.Context, env Env) (*Injection, error) {
			pods, err := pick(env, 1)
			if err != nil {
				return nil, err
			}
			injection, err := arm(ctx, env, replica{pods[0], env.Conn.Cluster.Node(pods[0].Spec.NodeName)})
			if err != nil {
				return nil, err
			}
			if injection.Replicas == nil {
				injection.Replicas = pods
			}
			return injection, nil
		}}, in.needWorkload(args)
	}
}

func isLeaving(env Env, pod *corev1.Pod) bool {
	current := env.Conn.View.Pods.Current(pod)
	return current == nil || kube.Leaving(current)
}

// allLeaving is a proof that pods have been told to stop.
func allLeaving(env Env, pods []*corev1.Pod) func(context.Context) error {
	return Soon(func(context.Context) error {
		if i := slices.IndexFunc(pods, func(pod *corev1.Pod) bool { return !isLeaving(env, pod) }); i >= 0 {
			return fmt.Errorf("the replica %s stays", pods[i].Name)
		}
		return nil
	})
}

// replaced returns nil if the old pods are gone, and that many replicas are ready.
func replaced(env Env, old []*corev1.Pod, replicas int) error {
	if i := slices.IndexFunc(old, func(pod *corev1.Pod) bool { return env.Conn.View.Pods.Current(pod) != nil }); i >= 0 {
		return fmt.Errorf("the replica %s has not stopped", old[i].Name)
	}
	if ready := len(replicasWhere(env, kube.PodReady)); ready < replicas {
		return fmt.Errorf("%d of %d replicas are ready", ready, replicas)
	}
	return nil
}

// restarted is the work of a replica that has to start again.
func (r replica) restarted(env Env) Work {
	return until(func() error {
		if current := env.Conn.View.Pods.Current(r.Pod); current != nil && (kube.Restarts(current) == kube.Restarts(r.Pod) || !kube.PodReady(current)) {
			return errors.New("the replica has not restarted")
		}
		return nil
	})
}

func until(done func() error) Work {
	return func(ctx context.Context, limit time.Duration) error {
		return wait.Until(ctx, limit, "the fault to end", done)
	}
}

// replicasWhere returns the replicas that match, and never nil.
func replicasWhere(env Env, match func(*corev1.Pod) bool) []*corev1.Pod {
	return append([]*corev1.Pod{}, slices.DeleteFunc(env.Workload.Pods(), func(pod *corev1.Pod) bool { return !match(pod) })...)
}

// staying returns the replicas but for those that are stopping, as after an earlier fault.
func staying(env Env) []*corev1.Pod {
	return replicasWhere(env, func(pod *corev1.Pod) bool { return !kube.Leaving(pod) })
}

// replicasOn returns the replicas on some nodes, and never nil.
func replicasOn(env Env, nodes ...string) []*corev1.Pod {
	return replicasWhere(env, func(pod *corev1.Pod) bool {
		return slices.Contains(nodes, env.Conn.Cluster.Node(pod.Spec.NodeName))
	})
}
