package cell

import (
	"github.com/hashicorp/hcl/v2"

	"vlab/internal/experiment"
	"vlab/internal/fault"
	"vlab/plan"
	"vlab/providers/internal/podnetwork"
	"vlab/schema"
)

// checkNetwork refuses what a cell cannot do in clusters that lack a CNI or kube-proxy.
func checkNetwork(args *schema.Values, e experiment.Experiment, in *plan.Lab) (diags hcl.Diagnostics) {
	for _, env := range on.Get(args) {
		switch c := home(env, in).Addr; {
		case podnetwork.LacksCNI(c, in):
			return hcl.Diagnostics{args.Errorf(on, "The cluster has no CNI",
				`%s has cni = "none", so its nodes never become Ready. Add a manifest that brings a CNI, or remove cni.`, c)}
		case podnetwork.LacksProxy(c, in) && !e.Workload.None:
			return hcl.Diagnostics{args.Errorf(on, "Nothing forwards Services",
				`%s has kube_proxy_mode = "none". Add a manifest that brings a replacement, or remove kube_proxy_mode.`, c)}
		}
	}
	if e.Cluster.HasKubeProxy() {
		return nil
	}
	for _, block := range faultBlock.All(args) {
		if field := fault.NamesKubeProxy(block); field != nil {
			diags = append(diags, block.Errorf(field, "No kube-proxy to break",
				`%s has kube_proxy_mode = "none". Name the container or the DaemonSet that takes its place.`, e.Cluster.Addr))
		}
	}
	for _, block := range expect.All(args) {
		if block.Label() == "propagation" {
			diags = append(diags, block.Errorf(nil, "Nothing to measure",
				`propagation is read from kube-proxy's rules, and %s has kube_proxy_mode = "none". Expect outage or failures.`, e.Cluster.Addr))
		}
	}
	return diags
}
