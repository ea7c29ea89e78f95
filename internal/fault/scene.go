package fault

import (
	"slices"

	"github.com/hashicorp/hcl/v2"

	"vlab/internal/lab"
	"vlab/internal/phrase"
	"vlab/schema"
)

// Scene is what a fault is aimed into.
type Scene struct {
	Cluster lab.Cluster
	// VIP is nil if the cell is on a cluster.
	VIP *lab.KubeVIP
	// Replicas is zero if the workload is the user's, or if there is none.
	Replicas int
	// OwnServer is set if the replicas are vlab's own server.
	OwnServer bool
	// How the clients connect.
	ByName, Pooled bool
}

var node = schema.String("node", "The node. With a VIP, the default is the holder.")

// node returns the node that the arguments name, or else the holder.
func (in Scene) node(args *schema.Values) (string, hcl.Diagnostics) {
	switch name, chosen := node.Lookup(args); {
	case !chosen && in.VIP == nil:
		return "", hcl.Diagnostics{args.Errorf(node, "Missing node",
			"Without a VIP there is no holder that could be the default.%s", phrase.Suggest("", in.Cluster.Nodes()))}
	case !chosen:
		return in.VIP.Holder(), nil
	case !slices.Contains(in.Cluster.Nodes(), name):
		return "", hcl.Diagnostics{args.Errorf(node, "Unknown node", "%s has no node %q.%s", in.Cluster.Addr, name, phrase.Suggest(name, in.Cluster.Nodes()))}
	default:
		return name, nil
	}
}

// needVIP refuses a cell that is not on a kube_vip.
func (in Scene) needVIP(args *schema.Values) hcl.Diagnostics {
	if in.VIP != nil {
		return nil
	}
	return hcl.Diagnostics{args.Errorf(nil, "No kube-vip to break", "%s needs a cell on a kube_vip.", args.Label())}
}

// needWorkload refuses a cell whose clients ask the API server.
func (in Scene) needWorkload(args *schema.Values) hcl.Diagnostics {
	if in.VIP == nil || !in.VIP.ControlPlane() {
		return nil
	}
	return hcl.Diagnostics{args.Errorf(nil, "No replica to break", "%s needs a workload, and a control-plane VIP has none.", args.Label())}
}
