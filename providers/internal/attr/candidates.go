package attr

import (
	"slices"

	"github.com/hashicorp/hcl/v2"

	"vlab/internal/cluster"
	"vlab/internal/phrase"
	"vlab/schema"
)

// Candidates are the arguments that say where a load balancer's Program runs, and where the VIP is when a run starts.
type Candidates struct {
	Program string
	Nodes   schema.Attr[[]string]
	Holder  schema.Attr[string]
}

// Settle sets the nodes, of which there is at least one, and checks them and the holder. That is by default the last.
func (c Candidates) Settle(args *schema.Values, home cluster.Cluster, nodes []string) (diags hcl.Diagnostics) {
	for _, node := range cluster.Without(nodes, home.Nodes()...) {
		diags = append(diags, args.Errorf(c.Nodes, "Unknown node", "%s has no node %q.%s", home.Addr, node, phrase.Suggest(node, home.Nodes())))
	}
	switch holder, chosen := c.Holder.Lookup(args); {
	case !chosen:
		c.Holder.Set(args, nodes[len(nodes)-1])
	case !slices.Contains(home.Nodes(), holder):
		diags = append(diags, args.Errorf(c.Holder, "Unknown node", "%s has no node %q.%s", home.Addr, holder, phrase.Suggest(holder, nodes)))
	case !slices.Contains(nodes, holder):
		diags = append(diags, args.Errorf(c.Holder, "The holder runs no "+c.Program, "Add %q to nodes, or choose %s.", holder, phrase.Or(phrase.Quoted(nodes))))
	}
	c.Nodes.Set(args, slices.Compact(slices.Sorted(slices.Values(nodes))))
	return diags
}
