package cell

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"vlab/internal/balancer"
	"vlab/internal/cluster"
	"vlab/internal/experiment"
	"vlab/internal/phrase"
	"vlab/plan"
	"vlab/providers/internal/attr"
	"vlab/schema"
)

// home returns the cluster block behind an address in on.
func home(env schema.Addr, in *plan.Lab) *plan.Resource {
	if env.Type == attr.ClusterType {
		return in.Get(env)
	}
	return in.Get(in.Get(env).Args.Home())
}

// vipsOf returns those of a load balancer's block, and none for any other.
func (p Provider) vipsOf(r *plan.Resource) []*balancer.VIP {
	if b, ok := p.balancers[r.Addr.Type]; ok {
		return b.VIPs(r)
	}
	return nil
}

// askedVIP returns the one among some that a cell asks, or nil.
func askedVIP(args *schema.Values, vips []*balancer.VIP) *balancer.VIP {
	for _, vip := range vips {
		if !asked.IsSet(args) || asked.Get(args) == purposeOf(vip) {
			return vip
		}
	}
	return nil
}

func purposeOf(vip *balancer.VIP) string {
	if vip.OfAPI {
		return forAPI
	}
	return forServices
}

// design turns a cell's arguments into the experiment for one environment. vip may be nil.
func (p Provider) design(args *schema.Values, env schema.Addr, vip *balancer.VIP, in *plan.Lab) (e experiment.Experiment, diags hcl.Diagnostics) {
	e = experiment.Experiment{Environment: env, Cluster: attr.ClusterOf(home(env, in)), VIP: vip}
	e.Router, e.Capture, e.ChecksStandbys = attr.RouterIn(e.Cluster.Addr, in), capture.Get(args), checkStandbys.Get(args)
	e.Sidecar, e.Injected = sidecar.Get(workloadBlock.One(args)), slices.Sorted(maps.Keys(attr.InjectedIn(e.Cluster.Addr, in)))
	nodes, first := e.Cluster.Nodes(), faultBlock.All(args)[0]
	e.Workload = workloadOf(args, e.VIP)
	e.Clients, e.Workload.Ports = clientsOf(args, e)
	e.Workload.Local = e.Workload.Local || e.VIP != nil && isLocal(e.Workload.Service, e.Cluster.Addr, in)
	if e.Scenario, diags = p.scenarioOf(args, e, in); diags.HasErrors() {
		return e, diags
	}
	// lost has the nodes that are cut off whoever has the VIP.
	var lost []string
	for _, s := range e.Scenario {
		if s.Isolates && !s.FollowsHolder() && s.Rounds == nil {
			lost = append(lost, s.Nodes...)
		}
	}
	switch {
	case len(cluster.Without(nodes, lost...)) == 0:
		return e, append(diags, first.Errorf(nil, "The fault takes every node", "Nothing of %s would be left to measure. Give it a worker.", e.Cluster.Addr))
	case e.VIP != nil && len(cluster.Without(e.VIP.Nodes, lost...)) == 0:
		diags = append(diags, first.Warnf(nil, "No node can take the VIP over",
			"The fault takes every node that runs %s, so the outage will last as long as the fault.", e.VIP.Program))
	}
	spared := spare(nodes, e.Scenario.Isolated())
	for i, g := range e.Clients {
		e.Clients[i] = placed(g, clients.All(args)[i], spared)
	}
	e.Workload.Nodes = spare(nodes, e.Scenario.Nodes())
	if onFaultedNodes.Get(workloadBlock.One(args)) {
		e.Workload.Nodes = preferWorkers(nodes)
	}
	// Without a VIP, a fault on a reserved node would hit nothing, and its runs should be void.
	reserved := e.Cluster.Where(func(n cluster.Node) bool { return n.Reserved })
	if open := cluster.Without(e.Workload.Nodes, reserved...); e.VIP != nil && len(open) > 0 {
		e.Workload.Nodes = open
	}
	e.Predict()
	return e, diags
}

// spare returns the best nodes other than some, or else all.
func spare(nodes, faulted []string) []string {
	if spared := cluster.Without(nodes, faulted...); len(spared) > 0 {
		return preferWorkers(spared)
	}
	return nodes
}

// preferWorkers drops the control planes, unless they are all there is.
func preferWorkers(nodes []string) []string {
	if workers := slices.DeleteFunc(slices.Clone(nodes), cluster.IsControlPlane); len(workers) > 0 {
		return workers
	}
	return nodes
}

// experimentOn returns the experiment for one environment of a cell that has passed its check.
func (p Provider) experimentOn(env schema.Addr, args *schema.Values, in *plan.Lab) experiment.Experiment {
	e, _ := p.design(args, env, askedVIP(args, p.vipsOf(in.Get(env))), in)
	return e
}

// checked returns the experiment that a cell's check has designed, for its first environment. It holds only while
// planning, for an apply learns addresses and IDs.
func checked(cell *plan.Resource) *experiment.Experiment {
	return cell.Unstored.(*experiment.Experiment)
}

// Check implements [plan.Provider]. Only its first part, which fills in defaults, changes the arguments.
func (p Provider) Check(r *plan.Resource, planned *plan.Lab) hcl.Diagnostics {
	envs := on.Get(r.Args)
	vips := p.vipsOf(planned.Get(envs[0]))
	vip := askedVIP(r.Args, vips)
	if vip == nil && asked.IsSet(r.Args) {
		return hcl.Diagnostics{r.Args.Errorf(asked, "No such VIP", `%s has no VIP for %s. Remove vip, or put the cell on a load balancer with mode = "both".`,
			envs[0], asked.Get(r.Args))}
	}
	if vip == nil && checkStandbys.Get(r.Args) {
		return hcl.Diagnostics{r.Args.Errorf(checkStandbys, "No standby to check", "Put the cell on a load balancer, or remove check_standbys.")}
	}
	if len(vips) > 1 {
		asked.Set(r.Args, purposeOf(vip))
	}
	completeWorkload(r.Args, vip)
	completeClients(r.Args, vip)
	p.completeFaults(r.Args, vip)

	if err := p.checkAlike(envs, planned); err != nil {
		return hcl.Diagnostics{r.Args.Errorf(on, "Environments differ", "%s", phrase.Sentence(err))}
	}
	if i := slices.IndexFunc(faultBlock.All(r.Args), func(v *schema.Values) bool { return len(envs) > 1 && !v.Known() }); i >= 0 {
		return hcl.Diagnostics{faultBlock.All(r.Args)[i].Errorf(nil, "One address for several environments",
			"This fault would get the same value in each, and hit nothing in the others. Use $VLAB_VIP in a script, or give each a cell with for_each.")}
	}
	e, diags := p.design(r.Args, envs[0], vip, planned)
	r.Unstored = &e
	if diags = slices.Concat(checkNetwork(r.Args, e, planned), checkWorkload(r.Args, e), checkClients(r.Args, e), diags); diags.HasErrors() {
		return diags
	}
	return slices.Concat(diags, p.checkSessions(r.Args, vip, planned), p.checkDestructive(r, planned), checkExpectations(r.Args, e, planned))
}
