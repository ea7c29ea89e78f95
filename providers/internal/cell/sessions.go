package cell

import (
	"slices"

	"github.com/hashicorp/hcl/v2"

	"vlab/internal/balancer"
	"vlab/plan"
	"vlab/schema"
)

// checkSessions refuses a routed VIP whose nodes have another block's speaker too. The router keeps one session for each
// address, so the two would take it from each other.
func (p Provider) checkSessions(args *schema.Values, vip *balancer.VIP, in *plan.Lab) hcl.Diagnostics {
	if vip == nil || !vip.Routed {
		return nil
	}
	env := on.Get(args)[0]
	for _, r := range in.Residents(home(env, in).Addr) {
		for _, other := range p.vipsOf(r) {
			shared := slices.IndexFunc(other.Nodes, func(node string) bool { return slices.Contains(vip.Nodes, node) })
			if r.Addr != env && other.Routed && shared >= 0 {
				return hcl.Diagnostics{args.Errorf(on, "Two BGP speakers on one node",
					"%s and %s both run on %q, and a node can have one session with the router. Give them other nodes, or each a cluster.", env, r.Addr, other.Nodes[shared])}
			}
		}
	}
	return nil
}
