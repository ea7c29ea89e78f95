package cell

import (
	"cmp"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"vlab/plan"
	"vlab/providers/internal/cell/fault"
	"vlab/providers/internal/cell/judge"
	"vlab/providers/internal/cell/observe"
	"vlab/providers/internal/cell/predict"
	"vlab/providers/internal/cell/record"
	"vlab/providers/internal/lab"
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
	faultArgs, load := faultBlock.One(args), clients.One(args)
	e := observe.Experiment{
		Environment: env, Hold: hold.Get(faultArgs),
		Workload: observe.Workload{Replicas: replicas.Get(workload.One(args))},
		Clients:  observe.Clients{Count: count.Get(load), Every: every.Get(load), Timeout: timeout.Get(load)},
	}
	e.Cluster, e.VIP = environment(env, in)

	kinds := fault.Kinds()
	kind := kinds[slices.IndexFunc(kinds, func(k fault.Kind) bool { return k.Name == faultArgs.Label() })]
	var diags hcl.Diagnostics
	if e.Fault, diags = kind.Aim(faultArgs, e.Cluster, e.VIP); diags.HasErrors() {
		return e, diags
	}
	taken := func(node string) bool { return slices.Contains(e.Fault.Nodes(), node) }
	spared := preferWorkers(slices.DeleteFunc(e.Cluster.Nodes(), taken))
	if len(spared) == 0 {
		return e, append(diags, faultArgs.Errorf(nil, "The fault takes every node", "Nothing of %s would be left to measure. Give it a worker.", e.Cluster.Addr))
	}
	if e.Workload.Nodes = spared; onFaultedNodes.Get(workload.One(args)) {
		e.Workload.Nodes = preferWorkers(e.Cluster.Nodes())
	}
	if from.Get(load) == onNodes {
		e.Clients.Nodes = spared
	}

	s := predict.Situation{
		ControlPlane: slices.ContainsFunc(e.Fault.Nodes(), lab.IsControlPlane), Replicas: slices.ContainsFunc(e.Workload.Nodes, taken),
		OutsideClients: e.Clients.Nodes == nil, ClientEvery: e.Clients.Every, ClientTimeout: e.Clients.Timeout, Hold: e.Hold,
	}
	if e.VIP != nil {
		s.Timers, s.Holder, s.AllCandidates = new(e.VIP.Timers()), taken(e.VIP.Holder()), len(slices.DeleteFunc(e.VIP.Nodes(), taken)) == 0
		if s.AllCandidates {
			diags = append(diags, faultArgs.Warnf(nil, "No node can take the VIP over",
				"The fault takes every node that runs kube-vip, so the outage will last as long as the fault."))
		}
	}
	e.Model = e.Fault.Model(s)
	return e, diags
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

func expectations(args *schema.Values) []record.Expectation {
	all := []record.Expectation{}
	for _, block := range expect.All(args) {
		metric, _ := judge.Lookup(block.Label())
		least, most := bounds(metric.Unit)
		all = append(all, record.Expectation{Metric: metric.Name, AtLeast: least.get(block), AtMost: most.get(block), AsPredicted: asPredicted.Get(block)})
	}
	return all
}

// Check implements [plan.Provider].
func (Provider) Check(r *plan.Resource, planned *plan.Lab) hcl.Diagnostics {
	envs := on.Get(r.Args)
	if diags := checkAlike(r.Args, envs, planned); diags.HasErrors() {
		return diags
	}
	diags := fillDefaults(r.Args, envs[0].Type == lab.KubeVIPType)
	e, designDiags := design(r.Args, envs[0], planned)
	if diags = append(diags, designDiags...); diags.HasErrors() {
		return diags
	}
	for i, wanted := range expectations(r.Args) {
		if d := checkExpectation(expect.All(r.Args)[i], wanted, e); d != nil {
			diags = append(diags, d)
		}
	}
	return diags
}

func fillDefaults(args *schema.Values, hasVIP bool) hcl.Diagnostics {
	if block := workload.One(args); !onFaultedNodes.IsSet(block) {
		onFaultedNodes.Set(block, !hasVIP)
	}
	switch block := clients.One(args); {
	case !from.IsSet(block) && hasVIP:
		from.Set(block, outside)
	case !from.IsSet(block):
		from.Set(block, onNodes)
	case from.Get(block) == outside && !hasVIP:
		return hcl.Diagnostics{block.Errorf(from, "Outside clients need a VIP", "A ClusterIP cannot be reached from outside. Put the cell on a kube_vip, or remove from.")}
	case from.Get(block) == onNodes && hasVIP:
		return hcl.Diagnostics{block.Warnf(from, "Clients on nodes do not measure a VIP", "They reach it through their own kube-proxy, and never notice the holder's loss.")}
	}
	return nil
}

// checkAlike refuses environments whose runs could not be pooled.
func checkAlike(args *schema.Values, envs []schema.Addr, in *plan.Lab) hcl.Diagnostics {
	// These settings tell environments apart without making them behave differently.
	incidental := func(d schema.Difference) bool {
		return slices.ContainsFunc([]string{"cluster", "address", "name", "port"}, d.Setting().In) || d.Old == d.New
	}
	firstCluster, firstVIP := environment(envs[0], in)
	for _, env := range envs[1:] {
		if env.Type != envs[0].Type {
			return hcl.Diagnostics{args.Errorf(on, "Environments differ", "Name only kube_vips or only clusters.")}
		}
		cluster, vip := environment(env, in)
		diffs := schema.Diff(firstCluster.Args, cluster.Args)
		if vip != nil {
			diffs = append(diffs, schema.Diff(firstVIP.Args, vip.Args)...)
		}
		if diffs = slices.DeleteFunc(diffs, incidental); len(diffs) > 0 {
			d := diffs[0]
			return hcl.Diagnostics{args.Errorf(on, "Environments differ",
				"One cell pools its runs, but %s is %s for %s and %s for %s. To compare them, give each a cell with for_each.",
				d.Setting().Path, cmp.Or(d.Old.Text, "unset"), envs[0], cmp.Or(d.New.Text, "unset"), env)}
		}
	}
	return nil
}

func checkExpectation(block *schema.Values, wanted record.Expectation, e observe.Experiment) *hcl.Diagnostic {
	metric, _ := judge.Lookup(wanted.Metric)
	_, predicted := e.Model.Bands[metric.Name]
	switch {
	case metric.NeedsVIP && e.VIP == nil:
		return block.Errorf(nil, "No VIP to measure", "%s exists only for a cell on a kube_vip.", metric.Name)
	case wanted.AtLeast == nil && wanted.AtMost == nil && !wanted.AsPredicted:
		return block.Errorf(nil, "Nothing is expected", "Set at_least, at_most or as_predicted = true.")
	case wanted.AtLeast != nil && wanted.AtMost != nil && *wanted.AtLeast > *wanted.AtMost:
		return block.Errorf(nil, "No value can meet this", "at_least is more than at_most.")
	case wanted.AsPredicted && !predicted:
		return block.Errorf(asPredicted, "No prediction for "+metric.Name,
			"There is no model here: %s. Use at_least or at_most.", cmp.Or(e.Model.Unmodelled, "the timers do not decide it"))
	}
	return nil
}
