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
		Name:  "api_partition",
		Doc:   "The node loses the API server only: its packets to and from that are dropped. Clients still reach it.",
		Proof: "The node got a connection to the API server, and does not now. It still accepts one from outside.",
		Undo:  "The rules are removed.",
		Model: "A holder that cannot renew.",
		Args:  []schema.Field{node},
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
