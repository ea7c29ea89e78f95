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
		Name: "link_down",
		Doc: "One node's network link goes down. The node sends and receives nothing, not even ARP, and its processes keep running. " +
			"It stands for a pulled cable or a dead switch port.",
		Proof: "A connection to the node from outside the cluster succeeded before the fault, and fails now.",
		Undo: "vlab sets the link up, and restores the node's routes and its own IPv6 address. " +
			"Linux erases an IPv6 VIP when the link goes down, and the load balancer must add the VIP again.",
		Model: "Requests fail until another node has announced the VIP, or the router has dropped the lost node. " +
			"Under a Lease, `takeover` is from `lease_duration` − `retry_period` to `lease_duration` + 4.4 × `retry_period`. " +
			"If the node had a replica, some requests keep failing until Kubernetes gives up on the node.",
		Args: []schema.Field{node},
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
