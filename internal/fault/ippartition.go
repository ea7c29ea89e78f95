package fault

import (
	"context"
	"strconv"

	"github.com/hashicorp/hcl/v2"

	"vlab/internal/agent"
	"vlab/internal/predict"
	"vlab/schema"
)

func ipPartition() Kind {
	return Kind{
		Name: "ip_partition",
		Doc: "The node drops all IP traffic, and its processes run on. ARP and NDP pass, so it can still announce the VIP. " +
			"Without `hold`, it lasts until a load balancer there would have given up on all its peers.",
		Proof: "The node accepted a connection from outside, and does not now. Its kubelet runs.",
		Undo:  "The rules are removed.",
		Model: "A holder that is cut off, and may take the VIP back.",
		Args:  []schema.Field{node},
		Resolve: func(args *schema.Values, in Scene) (Fault, hcl.Diagnostics) {
			name, diags := in.node(args)
			return Fault{
				Target: strconv.Quote(name), Nodes: []string{name}, Isolates: true, OnLink: true, Model: predict.Isolation,
				Arm: func(ctx context.Context, env Env) (*Injection, error) {
					return nodeState{cutOff: true}.arm(ctx, env, []string{name}, []agent.Action{env.dropIP()}, []agent.Action{env.unfilter()})
				},
			}, diags
		},
	}
}

// dropIP cuts a node off from all but ARP and NDP, until [Env.unfilter].
func (env Env) dropIP() agent.Action {
	return env.filter(arriving(`iifname "eth0" drop`), leaving(`oifname "eth0" drop`))
}
