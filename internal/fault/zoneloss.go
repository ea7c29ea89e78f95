package fault

import (
	"context"
	"strconv"

	"github.com/hashicorp/hcl/v2"

	"vlab/internal/agent"
	"vlab/internal/cluster"
	"vlab/internal/phrase"
	"vlab/internal/predict"
	"vlab/schema"
)

var zone = schema.String("zone", "The zone to lose. With a VIP, the default is the holder's zone.")

func zoneLoss() Kind {
	return Kind{
		Name: "zone_loss",
		Doc: "Every node in one zone drops all IP traffic, and its processes are frozen. The nodes' kernels still answer ARP and NDP. " +
			"It stands for a zone that hangs and later comes back, as paused virtual machines do.",
		Proof: "A connection to each node from outside the cluster succeeded before the fault, and fails now. Each node's kubelet is stopped.",
		Undo:  "vlab removes its firewall rules and resumes the processes.",
		Model: "The same failover as for [`link_down`](#link_down). " +
			"Under a Lease, the old holder does not know at the undo that it was replaced. " +
			"Both nodes then claim the VIP for at least `renew_deadline`.",
		Args:    []schema.Field{zone},
		Resolve: resolveZoneLoss,
	}
}

func resolveZoneLoss(args *schema.Values, in Scene) (Fault, hcl.Diagnostics) {
	name, chosen := zone.Lookup(args)
	if !chosen && in.VIP == nil {
		return Fault{}, hcl.Diagnostics{args.Errorf(zone, "Missing zone",
			"Without a VIP there is no holder whose zone could be the default.%s", phrase.Suggest("", in.Cluster.Zones()))}
	}
	if !chosen {
		name = in.Cluster.Zone(in.Holder)
	}
	nodes := in.Cluster.Where(func(n cluster.Node) bool { return n.Zone == name })
	if len(nodes) == 0 {
		return Fault{}, hcl.Diagnostics{args.Errorf(zone, "Unknown zone",
			"No node of %s is in the zone %q.%s", in.Cluster.Addr, name, phrase.Suggest(name, in.Cluster.Zones()))}
	}
	return Fault{
		Target: strconv.Quote(name), Nodes: nodes, Isolates: true, Model: predict.ZoneLoss,
		Arm: func(ctx context.Context, env Env) (*Injection, error) {
			// Freezing comes first, so that no process starts a request that the rules then catch.
			return nodeState{cutOff: true, frozen: true}.arm(ctx, env, nodes, []agent.Action{freeze(), env.dropIP()}, []agent.Action{env.unfilter(), thaw()})
		},
	}, nil
}
