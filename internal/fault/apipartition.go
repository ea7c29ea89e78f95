package fault

import (
	"context"
	"fmt"
	"strconv"

	"github.com/hashicorp/hcl/v2"

	"vlab/internal/agent"
	"vlab/internal/lab"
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
		Aim: func(args *schema.Values, in Scene) (Fault, hcl.Diagnostics) {
			name, diags := in.node(args)
			return Fault{
				Target: strconv.Quote(name), Takes: []string{name}, Model: predict.Partition,
				Arm: func(ctx context.Context, bench Bench) (*Injection, error) { return armPartition(ctx, bench, name) },
			}, diags
		},
	}
}

func armPartition(ctx context.Context, bench Bench, node string) (*Injection, error) {
	check := func(ctx context.Context, cut bool) error {
		switch reaches, err := connects(ctx, bench, node, bench.Address(lab.ControlPlane), lab.APIPort); {
		case err != nil:
			return err
		case cut && reaches:
			return fmt.Errorf("the node %q still reaches the API server", node)
		case !cut && !reaches:
			return fmt.Errorf("the node %q does not reach the API server", node)
		}
		return nodeState{}.check(ctx, bench, node)
	}
	// Pods use the API server's ClusterIP, whose port is this one only after translation.
	port := strconv.Itoa(lab.APIPort)
	rules := filter(arriving("tcp sport "+port+" drop"), leaving("tcp dport "+port+" drop"))
	return &Injection{
		Kept:  onEach([]string{node}, []agent.Action{rules}, []agent.Action{unfilter()}),
		Proof: func(ctx context.Context) error { return check(ctx, true) },
	}, check(ctx, false)
}
