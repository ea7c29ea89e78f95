package metallb

import (
	"runtime"
	"slices"

	"github.com/hashicorp/hcl/v2"
	corev1 "k8s.io/api/core/v1"

	"vlab/internal/cluster"
	"vlab/internal/kube"
	"vlab/internal/phrase"
	"vlab/plan"
	"vlab/providers/internal/attr"
	"vlab/providers/internal/peering"
	"vlab/providers/internal/vipaddress"
)

// nodesOf returns a cluster's nodes, with the labels and taints that kubeadm and kind add.
func nodesOf(home *plan.Resource) []*corev1.Node {
	const role = "node-role.kubernetes.io/control-plane"
	all := attr.NodesOf(home)
	for _, node := range all {
		node.Labels[corev1.LabelOSStable], node.Labels[corev1.LabelArchStable] = "linux", runtime.GOARCH
		if !cluster.IsControlPlane(node.Name) {
			continue
		}
		if node.Labels[role] = ""; len(all) > 1 {
			node.Labels[corev1.LabelNodeExcludeBalancers] = ""
			node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: role, Effect: corev1.TaintEffectNoSchedule})
		}
	}
	return all
}

// selected reports whether an object of a kind selects a node, or there is none of that kind.
func (w written) selected(kind string, node *corev1.Node) bool {
	all := w.ofKind(kind)
	return len(all) == 0 || slices.ContainsFunc(all, func(o object) bool { return len(o.NodeSelectors) == 0 || selects(o.NodeSelectors, node.Labels) })
}

// sortNodes returns those that run a speaker, those of them that may announce, and those of these that the user's
// configuration selects.
func (w written) sortNodes(r, home *plan.Resource) (running, eligible, selected []string) {
	for _, node := range nodesOf(home) {
		if kube.Daemon(&w.set, node, nil) == nil { // it misses no pod there
			continue
		}
		running = append(running, node.Name)
		if _, excluded := node.Labels[corev1.LabelNodeExcludeBalancers]; excluded && !w.enabled("ignore-exclude-lb") {
			continue
		}
		eligible = append(eligible, node.Name)
		if peering.In(r.Args) && w.selected(bgpKind, node) && w.selected(peerKind, node) || !peering.In(r.Args) && w.selected(l2Kind, node) {
			selected = append(selected, node.Name)
		}
	}
	return running, eligible, selected
}

// checkNodes also fills in the speakers, nodes and the holder.
func (w written) checkNodes(r, home *plan.Resource) (diags hcl.Diagnostics) {
	running, eligible, selected := w.sortNodes(r, home)
	speakers.Set(r.Computed, running)
	chosen, given := nodes.Lookup(r.Args)
	switch {
	case len(eligible) == 0:
		return hcl.Diagnostics{r.Args.Errorf(nil, "No node for MetalLB", "No node of %s can announce: control planes are excluded from load balancers, "+
			"and %s runs on no other. Give the cluster a worker with the labels that it selects.", home.Addr, w.doc)}
	case given && len(chosen) == 0:
		return hcl.Diagnostics{r.Args.Errorf(nodes, "No node for MetalLB", "Name at least one, or remove nodes.")}
	case !given && len(selected) == 0:
		chosen = eligible
		diags = append(diags, r.Args.Warnf(nil, "The nodes are a guess", "Your advertisements and peers select no node of %s, so %s will announce. "+
			"Give workers the labels that they select, or set nodes.", home.Addr, phrase.And(phrase.Quoted(eligible))))
	case !given:
		chosen = selected
	}
	for _, node := range cluster.Without(chosen, eligible...) {
		switch all := attr.Nodes.Get(home.Computed); {
		case !slices.Contains(all, node):
			diags = append(diags, r.Args.Errorf(nodes, "Unknown node", "%s has no node %q.%s", home.Addr, node, phrase.Suggest(node, all)))
		case !slices.Contains(running, node):
			diags = append(diags, r.Args.Errorf(nodes, "No speaker there", "%s does not select or tolerate %q.", w.doc, node))
		default:
			diags = append(diags, r.Args.Errorf(nodes, "The node is excluded from load balancers",
				"%q has the label %s. Choose another, or give the speaker --ignore-exclude-lb.", node, corev1.LabelNodeExcludeBalancers))
		}
	}
	nodes.Set(r.Args, slices.Compact(slices.Sorted(slices.Values(chosen))))
	return append(diags, checkHolder(r, chosen)...)
}

func checkHolder(r *plan.Resource, among []string) hcl.Diagnostics {
	name, given := holder.Lookup(r.Args)
	if !given {
		name = among[len(among)-1]
	}
	holderInForce.Set(r.Computed, name)
	switch {
	case !slices.Contains(among, name):
		return hcl.Diagnostics{r.Args.Errorf(holder, "The holder cannot announce", "%q is not among nodes. Choose %s.", name, phrase.Or(phrase.Quoted(among)))}
	case byHash(r):
		holderInForce.SetUnknown(r.Computed)
	case !peering.In(r.Args) && vipaddress.Address.IsSet(r.Args) && len(among) > 1:
		return hcl.Diagnostics{r.Args.Warnf(holder, "The address decides the holder", "MetalLB picks a node by a hash of the address and the nodes' names, "+
			"which differ in each new cluster. The install fails unless that gives %q. Remove address, and vlab chooses one that does.", name)}
	}
	return nil
}
