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
		Name:  "node_drain",
		Doc:   "The node is cordoned and its pods are evicted, honouring disruption budgets. DaemonSets stay, and with them the load balancer.",
		Proof: "The watch shows the cordon. If the node has no replica, or a budget never lets a pod go, the run is void.",
		Undo:  "The node is uncordoned.",
		Model: "Replicas that leave.",
		Args:  []schema.Field{schema.String(node.Name(), "The node. The default is the holder, or without a VIP the node of a replica.")},
		Resolve: func(args *schema.Values, in Scene) (Fault, hcl.Diagnostics) {
			if !node.IsSet(args) && in.VIP == nil {
				return onReplica(predict.Drain, func(_ context.Context, env Env, r replica) (*Injection, error) { return armDrain(env, r.node) })(args, in)
			}
			name, diags := in.node(args)
			return Fault{
				Target: strconv.Quote(name), Nodes: []string{name}, Model: predict.Drain,
				Arm: func(_ context.Context, env Env) (*Injection, error) { return armDrain(env, name) },
			}, diags
		},
	}
}

func armDrain(env Env, node string) (*Injection, error) {
	conn := env.Conn
	container, whole := conn.Cluster.Container(node), len(env.Workload.Pods())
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
