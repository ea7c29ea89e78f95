package fault

import (
	"context"
	"fmt"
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
		Undo:  "The link is set up, with its routes and its own IPv6 address. An IPv6 VIP is lost with the link, and the load balancer must put it back.",
		Model: "A silent holder.",
		Args:  []schema.Field{node},
		Resolve: unplugging(predict.LinkDown, func(ctx context.Context, env Env, nodes []string) (*Injection, error) {
			return nodeState{cutOff: true}.arm(ctx, env, nodes, []agent.Action{unplug(env.Agents.Addresses(nodes[0]))}, []agent.Action{plug()})
		}),
	}
}

// unplugging resolves a fault that takes one node's link down. arm returns an injection even with an error.
func unplugging(model func(predict.Situation) predict.Model, arm func(context.Context, Env, []string) (*Injection, error)) Resolver {
	return func(args *schema.Values, in Scene) (Fault, hcl.Diagnostics) {
		name, diags := in.node(args)
		return Fault{
			Target: strconv.Quote(name), Nodes: []string{name}, Isolates: true, Model: model,
			Arm: func(ctx context.Context, env Env) (*Injection, error) {
				injection, err := arm(ctx, env, []string{name})
				injection.Locks = []string{fmt.Sprintf("the link of %q", name)}
				return injection, err
			},
		}, diags
	}
}
