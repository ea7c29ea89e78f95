package attr

import (
	"github.com/hashicorp/hcl/v2"

	"vlab/plan"
	"vlab/schema"
)

// Class is computed for a load balancer that takes Services.
var Class = schema.String("load_balancer_class", "The `loadBalancerClass` of the Services that this load balancer handles.")

// CheckClass refuses a kube_vip and a metallb in one cluster that would take the same Services. Each calls it once its
// [Class] is set, since either may come first.
func CheckClass(r *plan.Resource, in *plan.Lab) hcl.Diagnostics {
	otherType := MetalLBType
	if r.Addr.Type == MetalLBType {
		otherType = KubeVIPType
	}
	for _, other := range in.ResidentsOfType(r.Args.Home(), otherType) {
		kubeVIP, metalLB := r, other
		if r.Addr.Type == MetalLBType {
			kubeVIP, metalLB = other, r
		}
		if schema.String("mode", "").Get(kubeVIP.Args) == "control_plane" {
			continue
		}
		// kube-vip also takes those without a class.
		if class := Class.Get(metalLB.Computed); class == "" || class == Class.Get(kubeVIP.Computed) {
			return hcl.Diagnostics{r.Args.Errorf(nil, "Two load balancers for one Service", `%s takes the same Services as %s, so both would announce the VIP. `+
				`Set mode = "control_plane" on it, give MetalLB a loadBalancerClass of its own, or give each a cluster.`, kubeVIP.Addr, metalLB.Addr)}
		}
	}
	return nil
}
