package cell

import (
	"slices"

	"github.com/hashicorp/hcl/v2"

	"vlab/internal/lab"
	"vlab/internal/observe"
	"vlab/internal/phrase"
	"vlab/plan"
	"vlab/schema"
)

// environment returns the cluster and the VIP, if any, behind an address in on.
func environment(addr schema.Addr, in *plan.Lab) (lab.Cluster, *lab.KubeVIP) {
	r := in.Get(addr)
	if addr.Type == lab.ClusterType {
		return lab.Cluster{Resource: r}, nil
	}
	return lab.Cluster{Resource: in.Get(r.Args.Home())}, &lab.KubeVIP{Resource: r}
}

// design turns a cell's arguments into the experiment for one environment.
func design(args *schema.Values, env schema.Addr, in *plan.Lab) (observe.Experiment, hcl.Diagnostics) {
	faultArgs := faultBlock.One(args)
	e := observe.Experiment{Environment: env, Workload: workloadOf(args)}
	e.Cluster, e.VIP = environment(env, in)
	nodes := e.Cluster.Nodes()
	e.Clients = clientsOf(args, preferWorkers(nodes))
	diags := aim(&e, faultArgs)
	if diags.HasErrors() {
		return e, diags
	}
	if e.Hold > 0 && e.Hold < e.Clients.Every {
		return e, append(diags, faultArgs.Errorf(nil, "No request may meet the fault",
			"It lasts %s, and the clients send every %s. Raise hold, or lower every in clients.", phrase.Duration(e.Hold), phrase.Duration(e.Clients.Every)))
	}
	spared := preferWorkers(without(nodes, e.Fault.Takes))
	switch {
	case e.Fault.Cuts && len(spared) == 0:
		return e, append(diags, faultArgs.Errorf(nil, "The fault takes every node", "Nothing of %s would be left to measure. Give it a worker.", e.Cluster.Addr))
	case e.Fault.Cuts:
		e.Clients = clientsOf(args, spared)
	case len(spared) == 0:
		spared = nodes
	}
	if e.Workload.Nodes = spared; onFaultedNodes.Get(workload.One(args)) {
		e.Workload.Nodes = preferWorkers(nodes)
	}
	// Without a VIP, a fault on a reserved node would hit nothing, and its runs should be void.
	if open := without(e.Workload.Nodes, e.Cluster.Reserved()); e.VIP != nil && len(open) > 0 {
		e.Workload.Nodes = open
	}
	if e.VIP != nil && e.Fault.Cuts && e.Fault.Rounds == nil && len(without(e.VIP.Nodes(), e.Fault.Takes)) == 0 {
		diags = append(diags, faultArgs.Warnf(nil, "No node can take the VIP over",
			"The fault takes every node that runs kube-vip, so the outage will last as long as the fault."))
	}
	if e.Model = e.Fault.Model(situation(e)); e.Repeat > 1 && e.Fault.Rounds == nil {
		e.Model = e.Model.Flapping()
	}
	return e, diags
}

func without(nodes, unwanted []string) []string {
	return slices.DeleteFunc(slices.Clone(nodes), func(node string) bool { return slices.Contains(unwanted, node) })
}

// preferWorkers drops the control planes, unless they are all there is.
func preferWorkers(nodes []string) []string {
	if workers := slices.DeleteFunc(slices.Clone(nodes), lab.IsControlPlane); len(workers) > 0 {
		return workers
	}
	return nodes
}

// experiments returns the experiment for each environment of a cell that has passed its check.
func experiments(args *schema.Values, in *plan.Lab) []observe.Experiment {
	var all []observe.Experiment
	for _, env := range on.Get(args) {
		e, _ := design(args, env, in)
		all = append(all, e)
	}
	return all
}

// Check implements [plan.Provider].
func (p Provider) Check(r *plan.Resource, planned *plan.Lab) hcl.Diagnostics {
	envs := on.Get(r.Args)
	if err := p.checkAlike(envs, planned); err != nil {
		return hcl.Diagnostics{r.Args.Errorf(on, "Environments differ", "%s", phrase.Sentence(err))}
	}
	_, vip := environment(envs[0], planned)
	diags := append(checkWorkload(r.Args, vip), checkClients(r.Args, vip)...)
	e, designDiags := design(r.Args, envs[0], planned)
	if diags = append(diags, designDiags...); diags.HasErrors() {
		return diags
	}
	if e.Fault.Spends {
		diags = append(diags, checkSpending(r, planned)...)
	}
	return append(diags, checkExpectations(r.Args, e, planned)...)
}
