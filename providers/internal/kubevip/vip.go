package kubevip

import (
	"net/netip"

	"vlab/internal/balancer"
	"vlab/internal/balancer/kubevip"
	"vlab/internal/fault"
	"vlab/plan"
	"vlab/providers/internal/attr"
)

// resource is a kube_vip, with the install that its values describe now.
type resource struct {
	*plan.Resource
	kubevip.Install
}

func resourceOf(r *plan.Resource) resource {
	vip, _ := netip.ParseAddr(attr.Address.Get(r.Computed)) // a plan may not know it
	return resource{r, kubevip.Install{
		Timers: timersOf(r.Args), Address: vip, Nodes: vipNodes.Get(r.Args), Holder: vipHolder.Get(r.Args),
		ControlPlane: vipMode.Get(r.Args) == controlPlaneMode, PerService: election.Get(r.Args) == perServiceElection,
	}}
}

// Program is what faults call kube-vip's process.
func (Provider) Program() string { return kubevip.Name }

// Faults returns those that only a cell on a kube_vip can have.
func (Provider) Faults() []fault.Kind { return kubevip.Faults() }

// VIP describes a kube_vip to the cells on it.
func (Provider) VIP(r *plan.Resource) *balancer.VIP {
	install := resourceOf(r).Install
	vip := install.VIP()
	if !install.PerService {
		vip.Stranding = "With the global election any node can win the Lease, and under the policy Local one without a replica adds no address. " +
			`Set election = "per_service" on ` + r.Addr.String() + "."
	}
	return vip
}
