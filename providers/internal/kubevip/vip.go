package kubevip

import (
	"cmp"

	"vlab/internal/balancer"
	"vlab/internal/balancer/kubevip"
	"vlab/internal/cluster"
	"vlab/internal/fault"
	"vlab/internal/kube"
	"vlab/plan"
	"vlab/providers/internal/peering"
	"vlab/providers/internal/vipaddress"
	"vlab/schema"
)

func servesAPI(args *schema.Values) bool      { return vipMode.Get(args) != servicesMode }
func servesServices(args *schema.Values) bool { return vipMode.Get(args) != controlPlaneMode }

// resource is a kube_vip, with the install that its values describe now.
type resource struct {
	*plan.Resource
	kubevip.Install
	// router is set only by [resourceIn], under BGP.
	router *cluster.Router
}

// resourceOf also reads a state of format 1, whose installs have no layout because all had the built-in one.
func resourceOf(r *plan.Resource) resource {
	release, _ := kubevip.ReleaseOf(cmp.Or(releaseName.Get(r.Computed), kubevip.LastRead)) // Check has refused the others
	in := kubevip.Install{
		Timers: timersOf(r.Args), Release: release, Nodes: vipNodes.Get(r.Args), Holder: vipHolder.Get(r.Args),
		BGP: sessionOf(r), Addresses: vipaddress.Of(r), Family: vipaddress.FamilyOf(r),
		Static: servesAPI(r.Args), App: kube.Name{Namespace: kubevip.Namespace, Name: kubevip.Name},
		APILease: kubevip.ControlPlaneLease, ServicesLease: kubevip.ServicesLease, PerService: election.Get(r.Args) == perServiceElection,
	}
	if l, ok := layoutOf(r); ok {
		in.Static, in.App, in.APILease, in.ServicesLease = l.static, l.app, l.apiLease, l.servicesLease
		in.Class, in.AnyAPIServer = l.class, l.access != ownNode
		in.ChecksAPI, in.Unmodelled = l.checksAPI, l.unmodelled
	}
	return resource{Resource: r, Install: in}
}

// resourceIn is [resourceOf] for one that is to be installed.
func resourceIn(r *plan.Resource, lab *plan.Lab) resource {
	vip := resourceOf(r)
	if vip.BGP != nil {
		vip.router = peering.RouterOf(r, lab)
	}
	return vip
}

// Program is what faults call kube-vip's process.
func (Provider) Program() string { return kubevip.Name }

// Faults returns those that only a cell on a kube_vip can have.
func (Provider) Faults() []fault.Kind { return kubevip.Faults() }

// Derived returns nothing, for Check has filled in the arguments with all that kube-vip runs with.
func (Provider) Derived(*plan.Resource) map[string]string { return nil }

// VIPs describes a kube_vip to the cells on it. Static pods are there for the API server first, and a DaemonSet for Services.
func (Provider) VIPs(r *plan.Resource) (all []*balancer.VIP) {
	vip := resourceOf(r)
	for _, ofAPI := range []bool{vip.Static, !vip.Static} {
		if ofAPI && !servesAPI(r.Args) || !ofAPI && !servesServices(r.Args) {
			continue
		}
		in := vip.Install
		if in.OfAPI = ofAPI; ofAPI {
			in.Addresses = apiAddresses(r)
		}
		described := in.VIP()
		described.Stranding = vip.stranding()
		all = append(all, described)
	}
	return all
}

// stranding says how a node without a replica can draw a Service's traffic under the policy Local, if one can.
func (r resource) stranding() string {
	switch {
	case r.PerService:
	case r.BGP == nil:
		return "With the global election any node can win the Lease, and under the policy Local one without a replica adds no address. " +
			`Set election = "per_service" on ` + r.Addr.String() + "."
	case !r.Release.FollowsEndpoints:
		return "Before v0.7.0 every node advertises a Service, and under the policy Local one without a replica drops its traffic. Give each node a replica."
	case ignoresEndpoints.Get(r.Computed):
		return "With " + leaderElection + " under BGP, a node without a replica can advertise a Service, and under the policy Local it drops the traffic. " +
			`Remove that variable, or set election = "per_service" on ` + r.Addr.String() + "."
	}
	return ""
}
