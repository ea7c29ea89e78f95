package fault

import (
	"slices"

	"github.com/hashicorp/hcl/v2"

	"vlab/internal/balancer"
	"vlab/internal/cluster"
	"vlab/internal/images"
	"vlab/internal/phrase"
	"vlab/internal/workload"
	"vlab/schema"
)

// Scene is what a plan knows of the lab that a fault meets.
type Scene struct {
	Cluster cluster.Cluster
	// VIP is nil if the cell is on a cluster. Holder is the node that has it when the fault starts.
	VIP      *balancer.VIP
	Holder   string
	Workload workload.Spec
	// ByName is set if some clients look the Service up, and Keeps if some keep their connections.
	ByName, Keeps bool
	// Image returns the one that an argument names.
	Image func(schema.Choice) images.Image
}

var (
	node     = schema.String("node", "The node to hit. With a VIP, the default is the holder.")
	nodeList = schema.Strings("nodes", "Several nodes to hit at once, instead of `node`.")
)

// node returns the node that the arguments name, or else the holder.
func (in Scene) node(args *schema.Values) (string, hcl.Diagnostics) {
	switch name, chosen := node.Lookup(args); {
	case chosen:
		return name, in.known(args, node, name)
	case in.VIP == nil:
		return "", hcl.Diagnostics{args.Errorf(node, "Missing node",
			"Without a VIP there is no holder that could be the default.%s", phrase.Suggest("", in.Cluster.Nodes()))}
	default:
		return in.Holder, nil
	}
}

// nodes is node for a fault that can take several.
func (in Scene) nodes(args *schema.Values) ([]string, hcl.Diagnostics) {
	switch names, several := nodeList.Lookup(args); {
	case !several:
		name, diags := in.node(args)
		return []string{name}, diags
	case node.IsSet(args):
		return nil, hcl.Diagnostics{args.Errorf(nodeList, "Both node and nodes", "A fault takes one or the other.")}
	case len(names) == 0:
		return nil, hcl.Diagnostics{args.Errorf(nodeList, "No node", "Name at least one, or remove nodes.")}
	default:
		return slices.Compact(slices.Sorted(slices.Values(names))), in.known(args, nodeList, names...)
	}
}

func namesNodes(args *schema.Values) bool { return node.IsSet(args) || nodeList.IsSet(args) }

func (in Scene) known(args *schema.Values, field schema.Field, names ...string) (diags hcl.Diagnostics) {
	for _, name := range cluster.Without(names, in.Cluster.Nodes()...) {
		diags = append(diags, args.Errorf(field, "Unknown node", "%s has no node %q.%s", in.Cluster.Addr, name, phrase.Suggest(name, in.Cluster.Nodes())))
	}
	return diags
}

func quoted(nodes []string) string { return phrase.And(phrase.Quoted(nodes)) }

// needWorkload refuses a cell whose clients ask the API server.
func (in Scene) needWorkload(args *schema.Values) hcl.Diagnostics {
	if !in.Workload.None {
		return nil
	}
	return hcl.Diagnostics{args.Errorf(nil, "No replica to break", "%s needs a workload, and a control-plane VIP has none.", args.Label())}
}
