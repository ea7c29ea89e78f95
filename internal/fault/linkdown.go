package fault

import (
	"context"
	"strconv"

	"github.com/hashicorp/hcl/v2"

	"vlab/internal/agent"
	"vlab/internal/predict"
	"vlab/schema"
)

func linkDown() Kind {
	return Kind{
		Name:  "link_down",
		Doc:   "The node is unplugged: it sends and receives no frame at all, and its processes run on.",
		Proof: "The node accepted a connection from outside, and does not now.",
		Undo:  "The link is set up, with its routes.",
		Model: "A silent holder.",
		Args:  []schema.Field{node},
		Resolve: func(args *schema.Values, in Scene) (Fault, hcl.Diagnostics) {
			name, diags := in.node(args)
			return Fault{
				Target: strconv.Quote(name), Nodes: []string{name}, Isolates: true, Model: predict.LinkDown,
				Arm: func(ctx context.Context, env Env) (*Injection, error) {
					injection, err := nodeState{cutOff: true}.arm(ctx, env, []string{name}, []agent.Action{unplug()}, []agent.Action{plug()})
					injection.Locks = linkLock(name)
					return injection, err
				},
			}, diags
		},
	}
}
