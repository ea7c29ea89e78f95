package fault

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/hashicorp/hcl/v2"

	"vlab/internal/agent"
	"vlab/internal/cluster"
	"vlab/internal/predict"
	"vlab/internal/wait"
	"vlab/schema"
)

func nodeDrain() Kind {
	return Kind{
		Name: "node_drain",
		Doc: "One node is cordoned and its pods are evicted, as far as disruption budgets allow. " +
			"DaemonSets' pods stay, so the load balancer keeps running on the node. It stands for `kubectl drain` before maintenance.",
		Proof: "The API server shows the node cordoned. The run is void if the node has no replica, or if a budget never lets a pod go.",
		Undo:  "vlab uncordons the node.",
		Model: "With a `pre_stop` of 2 s or more and a replica on another node, no request fails.",
		Args: []schema.Field{schema.String(node.Name(), "The node to drain. With a VIP, the default is the holder. "+
			"Without a VIP, the default is the node of a replica.")},
		Resolve: func(args *schema.Values, in Scene) (Fault, hcl.Diagnostics) {
			if !node.IsSet(args) && in.VIP == nil {
				return onReplica(predict.Drain, func(_ context.Context, env Env, r replica) (*Injection, error) { return armDrain(env, r.node) })(args, in)
			}
			name, diags := in.node(args)
			return Fault{
				Target: strconv.Quote(name), Nodes: []string{name}, Model: predict.Drain,
				Arm: func(_ context.Context, env Env) (*Injection, error) { return armDrain(env, name) },
			}, append(diags, in.needWorkload(args)...)
		},
	}
}

func armDrain(env Env, node string) (*Injection, error) {
	conn := env.Conn
	container, whole := conn.Cluster.Container(node), len(staying(env))
	cordoned := func() bool { return conn.Node(node) != nil && conn.Node(node).Spec.Unschedulable }
	if cordoned() {
		return nil, fmt.Errorf("the node %q is cordoned", node)
	}
	evicted := replicasOn(env, node)
	return &Injection{
		Actions:  onEach([]string{cluster.ControlPlane}, nil, []agent.Action{Kubectl("uncordon", container)}),
		Locks:    []string{fmt.Sprintf("the cordon of %q", node)},
		Replicas: evicted, NeedsReplica: true,
		Do: func(ctx context.Context) error { return conn.Client.Cordon(ctx, container) },
		Proof: Soon(func(context.Context) error {
			if !cordoned() {
				return fmt.Errorf("the node %q is not cordoned", node)
			}
			return nil
		}),
		Work: func(ctx context.Context, limit time.Duration) error {
			began := time.Now()
			if err := conn.Client.Drain(ctx, container, limit); err != nil {
				return err
			}
			return wait.Until(ctx, limit-time.Since(began), "the replicas", func() error { return replaced(env, evicted, whole) })
		},
	}, nil
}
