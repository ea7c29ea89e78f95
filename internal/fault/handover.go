package fault

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"
	corev1 "k8s.io/api/core/v1"

	"vlab/internal/agent"
	"vlab/internal/lab"
	"vlab/internal/predict"
	"vlab/internal/wait"
	"vlab/schema"
)

func handover() Kind {
	return Kind{
		Name:  "handover",
		Doc:   "A label move: the holder's pod is stopped gracefully. Time zero is when it has let go of the Lease, or has ended without.",
		Proof: "The pod's process has ended.",
		Undo:  "The node gets its pod back.",
		Model: "A released Lease.",
		Aim: func(args *schema.Values, in Scene) (Fault, hcl.Diagnostics) {
			if diags := in.needVIP(args); diags != nil {
				return Fault{}, diags
			}
			return Fault{
				Takes: []string{in.VIP.Holder()}, Model: predict.Release,
				Arm: func(ctx context.Context, bench Bench) (*Injection, error) { return armHandover(ctx, bench, *in.VIP) },
			}, nil
		},
	}
}

// armHandover aims at whoever has the Lease now, so that a flapping handover passes it back and forth.
func armHandover(ctx context.Context, bench Bench, vip lab.KubeVIP) (*Injection, error) {
	conn, lease := bench.Conn(), vip.LeaseFor(bench.Service())
	holder := conn.Lease(lease).Holder
	if !slices.Contains(vip.Nodes(), holder) {
		return nil, errors.New("no node has the Lease")
	}
	v := inPods(lab.VIPName, slices.DeleteFunc(conn.VIPPods(), func(pod *corev1.Pod) bool { return pod.DeletionTimestamp != nil })...)
	if _, err := v.running(ctx, bench, holder); err != nil {
		return nil, err
	}
	ended := func(ctx context.Context) error {
		found, err := v.on(ctx, bench, holder)
		if err == nil && len(found) > 0 {
			err = fmt.Errorf("kube-vip still runs on %q", holder)
		}
		return err
	}
	keeper, restore := vip.Restore(conn.Cluster, holder)
	return &Injection{
		Nodes: []string{holder},
		Kept:  map[string]Kept{keeper: {Undo: []agent.Action{restore}}},
		Do: func(ctx context.Context) error {
			if err := conn.Mover(vip, bench.Service()).Place(ctx, holder, false); err != nil {
				return err
			}
			// If neither happens, the proof says so.
			_ = wait.Until(ctx, predict.LongestStop, "", func() error {
				if conn.Lease(lease).Holder != holder {
					return nil
				}
				return ended(ctx)
			})
			return context.Cause(ctx)
		},
		Proof: soon(ended),
	}, nil
}
