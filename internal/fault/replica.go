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

// pick returns n ready replicas at random, those that clients use first.
func pick(bench Bench, n int) ([]*corev1.Pod, error) {
	ready := replicasWhere(bench, kube.PodReady)
	if all := len(bench.Replicas()); all < n {
		return nil, mistake("the Service has only %s", phrase.Count(all, "replica"))
	}
	if len(ready) < n {
		return nil, fmt.Errorf("the fault takes %d replicas, and %d are ready", n, len(ready))
	}
	bench.Random().Shuffle(len(ready), func(i, j int) { ready[i], ready[j] = ready[j], ready[i] })
	unused := slices.DeleteFunc(slices.Clone(ready), bench.InUse)
	used := slices.DeleteFunc(ready, func(pod *corev1.Pod) bool { return !bench.InUse(pod) })
	return append(used, unused...)[:n], nil
}

// onReplica aims a fault at one replica, which each injection picks anew.
func onReplica(model func(predict.Situation) predict.Model, arm func(context.Context, Bench, replica) (*Injection, error)) aimer {
	return func(args *schema.Values, in Scene) (Fault, hcl.Diagnostics) {
		return Fault{OfReplicas: true, Model: model, Arm: func(ctx context.Context, bench Bench) (*Injection, error) {
			pods, err := pick(bench, 1)
			if err != nil {
				return nil, err
			}
			injection, err := arm(ctx, bench, replica{pods[0], bench.Conn().Cluster.Node(pods[0].Spec.NodeName)})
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

func isLeaving(bench Bench, pod *corev1.Pod) bool {
	current := bench.Conn().View.Pods.Current(pod)
	return current == nil || current.DeletionTimestamp != nil
}

// allLeaving is a proof that pods have been told to stop.
func allLeaving(bench Bench, pods []*corev1.Pod) func(context.Context) error {
	return soon(func(context.Context) error {
		if i := slices.IndexFunc(pods, func(pod *corev1.Pod) bool { return !isLeaving(bench, pod) }); i >= 0 {
			return fmt.Errorf("the replica %s stays", pods[i].Name)
		}
		return nil
	})
}

// replaced returns nil if the old pods are gone, and that many replicas are ready.
func replaced(bench Bench, old []*corev1.Pod, replicas int) error {
	if i := slices.IndexFunc(old, func(pod *corev1.Pod) bool { return bench.Conn().View.Pods.Current(pod) != nil }); i >= 0 {
		return fmt.Errorf("the replica %s has not stopped", old[i].Name)
	}
	if ready := len(replicasWhere(bench, kube.PodReady)); ready < replicas {
		return fmt.Errorf("%d of %d replicas are ready", ready, replicas)
	}
	return nil
}

// restarted is the work of a replica that has to start again.
func (r replica) restarted(bench Bench) Work {
	return until(func() error {
		if current := bench.Conn().View.Pods.Current(r.Pod); current != nil && (kube.Restarts(current) == kube.Restarts(r.Pod) || !kube.PodReady(current)) {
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
func replicasWhere(bench Bench, match func(*corev1.Pod) bool) []*corev1.Pod {
	return append([]*corev1.Pod{}, slices.DeleteFunc(bench.Replicas(), func(pod *corev1.Pod) bool { return !match(pod) })...)
}

// ReplicasOn returns the replicas on some nodes, and never nil.
func ReplicasOn(bench Bench, nodes ...string) []*corev1.Pod {
	return replicasWhere(bench, func(pod *corev1.Pod) bool {
		return slices.Contains(nodes, bench.Conn().Cluster.Node(pod.Spec.NodeName))
	})
}
