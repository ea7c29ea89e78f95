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
		Doc: "One node drops all IP traffic, and its processes keep running. " +
			"ARP and NDP still pass, so the node can announce a VIP that it cannot serve. " +
			"It stands for a wrong firewall rule, and tests for a split brain. " +
			"Without `hold`, the fault lasts until a load balancer on that node would have given up on all its peers.",
		Proof: "A connection to the node from outside the cluster succeeded before the fault, and fails now. The node's kubelet still runs.",
		Undo:  "vlab removes its firewall rules.",
		Model: "The same `takeover` as for [`link_down`](#link_down). " +
			"Under ARP or NDP, `outage` has no prediction, because the isolated node may announce the VIP again and clients follow the last announcement.",
		Args: []schema.Field{node},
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
