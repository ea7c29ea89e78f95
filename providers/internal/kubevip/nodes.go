package kubevip

import (
	"slices"

	"github.com/hashicorp/hcl/v2"

	"vlab/internal/balancer/kubevip"
	"vlab/internal/cluster"
	"vlab/internal/phrase"
	"vlab/plan"
	"vlab/providers/internal/attr"
	"vlab/schema"
)

// isStatic reports whether kube-vip runs as static pods, as vlab's own manifest does for the API server.
func (s *source) isStatic(args *schema.Values) bool {
	return s.doc.Is("Pod") || !from.IsSet(args) && servesAPI(args)
}

// defaultNodes returns those of the lab that stand for the ones on which the source would run. The last is the holder.
func (s *source) defaultNodes(args *schema.Values, block *plan.Resource, home cluster.Cluster) (nodes []string, guessed bool) {
	switch {
	case s.isStatic(args):
		return home.ControlPlanes(), false
	case !from.IsSet(args):
		return home.Workers(), false
	}
	nodes, guessed = placement{spec: s.set.Spec.Template.Spec, nodes: attr.NodesOf(block), forAPI: servesAPI(args)}.chosen()
	workers, controlPlanes := cluster.Without(nodes, home.ControlPlanes()...), cluster.Without(nodes, home.Workers()...)
	switch {
	case s.hasKubeconfig() && len(controlPlanes) > 0: // it would not start on a worker
		return controlPlanes, false
	case servesAPI(args):
		return slices.Concat(workers, controlPlanes), guessed
	default:
		return nodes, guessed
	}
}

// checkNodes also fills in nodes and holder, given the cluster's block. It sorts the nodes, whose order matters only for the
// holder's default.
func (s *source) checkNodes(args *schema.Values, block *plan.Resource) (diags hcl.Diagnostics) {
	home := attr.ClusterOf(block)
	nodes, chosen := vipNodes.Lookup(args)
	if !chosen {
		var guessed bool
		readFromSource(args, args, vipNodes)
		if nodes, guessed = s.defaultNodes(args, block, home); guessed {
			diags = append(diags, args.Warnf(nil, "The nodes are a guess", "The DaemonSet selects by a label or a name that %s lacks, and tolerates "+
				"control planes. The loss of one can take longer than that of a worker. Set nodes to say where it runs.", home.Addr))
		}
	}
	switch {
	case len(nodes) == 0 && !chosen && from.IsSet(args):
		return hcl.Diagnostics{args.Errorf(nil, "No node for kube-vip",
			"The DaemonSet in from selects or tolerates no node of %s. Give that a worker that fits, or name a node in nodes.", home.Addr)}
	case len(nodes) == 0:
		return hcl.Diagnostics{args.Errorf(vipNodes, "No node for kube-vip", "Give %s a worker, or name a node in nodes.", home.Addr)}
	case !chosen && servesAPI(args) && !slices.ContainsFunc(nodes, cluster.IsControlPlane):
		return hcl.Diagnostics{args.Errorf(nil, "No API server behind the VIP",
			`The selector or affinity in from keeps kube-vip off the control planes, and cp_enable is true. Set mode = "services", or name control planes in nodes.`)}
	}
	diags = append(diags, attr.Candidates{Program: kubevip.Name, Nodes: vipNodes, Holder: vipHolder}.Settle(args, home, nodes)...)
	return append(diags, s.checkRoles(args, home)...)
}

// checkRoles says what speaks against the roles of the nodes, and against too few control planes.
func (s *source) checkRoles(args *schema.Values, home cluster.Cluster) (diags hcl.Diagnostics) {
	workers := cluster.Without(home.Workers(), cluster.Without(home.Workers(), vipNodes.Get(args)...)...)
	controlPlanes := phrase.And(phrase.Quoted(home.ControlPlanes()))
	switch {
	case len(workers) == 0:
	case s.isStatic(args):
		diags = append(diags, args.Errorf(vipNodes, "Not a control plane",
			"A static pod needs a control plane's admin.conf, and %q is a worker. Choose among %s.", workers[0], controlPlanes))
	case !servesAPI(args):
		if len(workers) < len(vipNodes.Get(args)) && !args.Given(vipNodes) && !args.Given(vipHolder) {
			diags = append(diags, args.Warnf(nil, "A control plane can have the VIP",
				"The DaemonSet runs on control planes too, and the loss of one can take longer. Runs start with the VIP on %q. Set holder to choose which you measure.",
				vipHolder.Get(args)))
		}
	case slices.Contains(workers, vipHolder.Get(args)):
		diags = append(diags, args.Errorf(vipHolder, "Not a control plane",
			"The API server's VIP needs an API server on its node, and %q is a worker. Let the holder be one of %s.", vipHolder.Get(args), controlPlanes))
	default:
		diags = append(diags, args.Warnf(vipNodes, "A worker can win the API server's VIP",
			"The DaemonSet also runs on %s, where no API server would answer. Give it an affinity for control planes, or set nodes.", phrase.And(phrase.Quoted(workers))))
	}
	if n := len(home.ControlPlanes()); n < 3 && (servesAPI(args) || len(workers) == 0 && !args.Given(vipNodes)) {
		lost := "no other node can take the Lease"
		if forAPI, forServices := s.settings.elections(args); !forAPI && !forServices {
			lost = "no API server answers"
		}
		diags = append(diags, args.Warnf(vipMode, "Too few control planes for a failover",
			"%s has %s, so etcd stops when one is lost, and %s. Set control_planes = 3.", home.Addr, phrase.Count(n, "control plane"), lost))
	}
	return diags
}
