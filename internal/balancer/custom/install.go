package custom

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"vlab/internal/balancer"
	"vlab/internal/kube"
	"vlab/internal/record"
	"vlab/internal/wait"
)

// restLimit bounds each wait for pods or for rest.
const restLimit = time.Minute

// install is the announcer's pods on a live cluster, which every driver has to look after.
type install struct {
	Announcer
	balancer.Env
	api api
	// rested is set once a reset has succeeded.
	rested bool
}

func (in *install) podsOn(nodes ...string) []*corev1.Pod {
	return slices.DeleteFunc(in.api.pods(), func(pod *corev1.Pod) bool {
		return kube.Finished(pod) || !slices.Contains(nodes, in.Conn.Cluster.Node(pod.Spec.NodeName))
	})
}

// ready returns nil if each node has a pod, and all of those are ready.
func (in *install) ready() error { return in.readyOn(in.Nodes) }

func (in *install) readyOn(nodes []string) error {
	for _, node := range nodes {
		if pods := in.podsOn(node); len(pods) == 0 || slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return !kube.PodReady(pod) }) {
			return fmt.Errorf("the announcer on %q is not ready", node)
		}
	}
	return nil
}

// replaceable reports whether a controller would make a pod anew.
func replaceable(pod *corev1.Pod) bool {
	owner := metav1.GetControllerOf(pod)
	return owner != nil && owner.Kind != "Node"
}

// restart has new pods take the place of those on some nodes, and waits until they are ready. It leaves the other
// nodes alone, where a check may have frozen the announcer.
func (in *install) restart(ctx context.Context, nodes ...string) error {
	pods := slices.DeleteFunc(in.podsOn(nodes...), func(pod *corev1.Pod) bool { return !replaceable(pod) })
	if err := in.api.replace(ctx, pods); err != nil {
		return err
	}
	return in.awaitPods(ctx, nodes)
}

// awaitPods returns when those on some nodes are ready. It replaces those that have restarted, once, which clears the
// kubelet's back-off. That would make each run differ from the last.
func (in *install) awaitPods(ctx context.Context, nodes []string) error {
	inherited := in.podsOn(nodes...)
	return wait.Until(ctx, restLimit, "the announcer", func() error {
		for _, pod := range in.podsOn(nodes...) {
			old := slices.ContainsFunc(inherited, func(other *corev1.Pod) bool { return other.UID == pod.UID })
			switch {
			case old && kube.Restarts(pod) > 0 && replaceable(pod):
				if err := in.api.replace(ctx, []*corev1.Pod{pod}); err != nil {
					return wait.Hopeless(err)
				}
			case kube.Broken(pod) && !kube.PodReady(pod) && (replaceable(pod) || !in.rested):
				return wait.Hopeless(balancer.Unsettled{Err: errors.New("the announcer does not keep running")})
			}
		}
		return in.readyOn(nodes)
	})
}

// reset does a driver's part of one when the pods are ready. Until one has succeeded, a lab that does not come to rest
// is a mistake in it, and no run's doing.
func (in *install) reset(ctx context.Context, rest func() error) error {
	err := in.awaitPods(ctx, in.Nodes)
	if err == nil {
		err = rest()
	}
	switch {
	case err == nil:
		in.rested = true
	case !in.rested && restless(err):
		return errors.New(err.Error() + in.api.describe(ctx))
	}
	return err
}

func restless(err error) bool {
	_, late := errors.AsType[*wait.Timeout](err)
	_, unsettled := errors.AsType[balancer.Unsettled](err)
	return late || unsettled
}

// revive restarts an announcer that a run has left broken, so that the next one can start.
func (in *install) revive(ctx context.Context, run *record.Run, broken error) error {
	if broken == nil {
		return nil
	}
	run.Findings = append(run.Findings, record.Finding{Kind: record.Unsettled, Text: fmt.Sprintf("%s, %s, and vlab restarted the announcer", record.AfterHeal, broken)})
	return leftToReset(in.restart(ctx, in.Nodes...))
}

// leftToReset drops the error of a repair that has not brought rest. The run has been measured, and the next will not
// start before the lab is at rest.
func leftToReset(err error) error {
	if restless(err) {
		return nil
	}
	return err
}
