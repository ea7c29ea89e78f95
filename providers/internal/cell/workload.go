package cell

import (
	"github.com/hashicorp/hcl/v2"

	"vlab/providers/internal/cell/observe"
	"vlab/providers/internal/lab"
	"vlab/schema"
)

const local = "Local"

var (
	replicas       = schema.Int("replicas", "How many replicas serve.", 1, 100).Default(2)
	onFaultedNodes = schema.Bool("on_faulted_nodes", "Whether replicas may run on the nodes that the fault takes. "+
		"The default is false with a VIP, which isolates its failover, and true without one or under the policy `Local`.")
	trafficPolicy = schema.Enum("traffic_policy", "The Service's `externalTrafficPolicy`.", "Cluster", local).Default("Cluster")
	workload      = &schema.Nested{Name: "workload", Body: schema.Block{
		Doc: "vlab's own HTTP server.", Attrs: []schema.Field{replicas, onFaultedNodes, trafficPolicy},
	}}
)

// workloadOf reads the workload block. Where its replicas may run depends on the fault.
func workloadOf(args *schema.Values) observe.Workload {
	block := workload.One(args)
	return observe.Workload{Replicas: replicas.Get(block), Local: trafficPolicy.Get(block) == local}
}

// checkWorkload also fills in the defaults that depend on the VIP, which may be nil.
func checkWorkload(args *schema.Values, vip *lab.KubeVIP) hcl.Diagnostics {
	block := workload.One(args)
	isLocal := trafficPolicy.Get(block) == local
	if !onFaultedNodes.IsSet(block) {
		onFaultedNodes.Set(block, vip == nil || isLocal)
	}
	switch {
	case vip != nil && vip.ControlPlane():
		for _, f := range workload.Body.Attrs {
			if block.Written(f) {
				return hcl.Diagnostics{block.Errorf(f, "A control-plane VIP has no workload", "Its clients ask the API server's /readyz. Remove the workload block.")}
			}
		}
	case !isLocal:
	case vip == nil:
		return hcl.Diagnostics{block.Errorf(trafficPolicy, "A traffic policy needs a VIP", "It is the Service's externalTrafficPolicy. Put the cell on a kube_vip.")}
	case !onFaultedNodes.Get(block):
		return hcl.Diagnostics{block.Errorf(onFaultedNodes, "The holder needs a replica", "Under the policy Local, a node without a replica cannot have the VIP.")}
	case !vip.PerService():
		return hcl.Diagnostics{block.Warnf(trafficPolicy, "The holder may have no replica",
			"With the global election any node can win the Lease, and under the policy Local one without a replica adds no address. "+
				`Set election = "per_service" on %s.`, vip.Addr)}
	}
	return nil
}
