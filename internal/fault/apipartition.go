package fault

import (
	"context"
	"strconv"

	"github.com/hashicorp/hcl/v2"

	"vlab/internal/cluster"
	"vlab/internal/predict"
	"vlab/schema"
)

func apiPartition() Kind {
	return Kind{
		Name: "api_partition",
		Doc: "One node's packets to and from the API server are dropped. Clients can still reach the node. " +
			"It stands for a broken network path to the control plane.",
		Proof: "The node could connect to the API server before the fault, and cannot now. " +
			"The node still accepts a connection from outside the cluster.",
		Undo: "vlab removes its firewall rules.",
		Model: "A holder cannot renew its Lease, so another node takes over. " +
			"Under a Lease, `takeover` is from `lease_duration` − `retry_period` to `lease_duration` + 4.4 × `retry_period`. " +
			"The old holder keeps forwarding a Service's traffic, so the move costs a client at most one request. " +
			"MetalLB in layer 2 mode keeps the VIP where it is.",
		Args: []schema.Field{node},
		Resolve: func(args *schema.Values, in Scene) (Fault, hcl.Diagnostics) {
			name, diags := in.node(args)
			return Fault{
				Target: strconv.Quote(name), Nodes: []string{name}, Model: predict.Partition,
				Arm: func(ctx context.Context, env Env) (*Injection, error) { return armPartition(ctx, env, name) },
			}, diags
		},
	}
}

func armPartition(ctx context.Context, env Env, node string) (*Injection, error) {
	check := func(ctx context.Context, cut bool) error {
		if err := env.reaches(ctx, node, "the API server", env.at(cluster.ControlPlane, cluster.APIPort), cut); err != nil {
			return err
		}
		return nodeState{}.check(ctx, env, node)
	}
	// Pods use the API server's ClusterIP, whose port is this one only after translation.
	port := strconv.Itoa(cluster.APIPort)
	return &Injection{
		Actions: env.filtering([]string{node}, arriving("tcp sport "+port+" drop"), leaving("tcp dport "+port+" drop")),
		Proof:   func(ctx context.Context) error { return check(ctx, true) },
	}, check(ctx, false)
}
