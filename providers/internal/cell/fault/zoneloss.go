package fault

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/hashicorp/hcl/v2"

	"vlab/internal/phrase"
	"vlab/internal/probe"
	"vlab/providers/internal/cell/predict"
	"vlab/providers/internal/lab"
	"vlab/schema"
)

var zone = schema.String("zone", "The zone to lose. The default is the holder's.")

func zoneLossKind() Kind {
	return Kind{
		Name: "zone_loss",
		Doc:  "The zone's nodes drop all IP traffic and freeze. Their kernels still answer ARP.",
		Args: []schema.Field{zone},
		Aim:  aimZoneLoss,
	}
}

func aimZoneLoss(args *schema.Values, cluster lab.Cluster, vip *lab.KubeVIP) (Fault, hcl.Diagnostics) {
	name, chosen := zone.Lookup(args)
	if !chosen && vip == nil {
		return nil, hcl.Diagnostics{args.Errorf(zone, "Missing zone",
			"Without a VIP there is no holder whose zone could be the default.%s", phrase.Suggest("", cluster.Zones()))}
	}
	if !chosen {
		name = cluster.Zone(vip.Holder())
	}
	nodes := slices.DeleteFunc(cluster.Nodes(), func(node string) bool { return cluster.Zone(node) != name })
	if len(nodes) == 0 {
		return nil, hcl.Diagnostics{args.Errorf(zone, "Unknown zone",
			"No node of %s is in the zone %q.%s", cluster.Addr, name, phrase.Suggest(name, cluster.Zones()))}
	}
	return zoneLoss{name, nodes}, nil
}

type zoneLoss struct {
	zone  string
	nodes []string
}

func (z zoneLoss) String() string                          { return fmt.Sprintf("zone_loss of %q", z.zone) }
func (z zoneLoss) Nodes() []string                         { return z.nodes }
func (z zoneLoss) Model(s predict.Situation) predict.Model { return predict.Silence(s) }

// The rules sit before connection tracking and after address translation, so they also catch what
// the node forwards. ARP is not IP, and passes.
const (
	cutOff = `table inet vlab_fault {
	chain in  { type filter hook prerouting  priority -500; iifname "eth0" drop; }
	chain out { type filter hook postrouting priority  500; oifname "eth0" drop; }
}
`
	// Declaring the table first lets the deletion succeed whether or not it was there.
	reconnect = "table inet vlab_fault\ndelete table inet vlab_fault\n"
)

func (z zoneLoss) Inject(ctx context.Context, bench Bench) error {
	nft := []string{"nft", "-f", "-"}
	return bench.Keep(ctx, z.nodes,
		[]probe.Action{{Command: nft, Stdin: cutOff}, {Signal: probe.Stop}},
		[]probe.Action{{Command: nft, Stdin: reconnect}, {Signal: probe.Continue}})
}

func (z zoneLoss) Absent(ctx context.Context, bench Bench) error { return z.check(ctx, bench, false) }
func (z zoneLoss) Proof(ctx context.Context, bench Bench) error  { return z.check(ctx, bench, true) }

// check looks at both halves of the fault. A frozen node's kernel still accepts connections, so
// only the rules can make it unreachable.
func (z zoneLoss) check(ctx context.Context, bench Bench, lost bool) error {
	const patience = 300 * time.Millisecond
	for _, node := range z.nodes {
		reachable, err := bench.Reachable(ctx, node, patience)
		if err != nil {
			return err
		}
		frozen, err := bench.Frozen(ctx, node, "kubelet")
		switch {
		case err != nil:
			return err
		case lost && reachable:
			return fmt.Errorf("the node %q still accepts connections", node)
		case lost && !frozen:
			return fmt.Errorf("the node %q is not frozen", node)
		case !lost && (!reachable || frozen):
			return fmt.Errorf("the node %q is unreachable or frozen already", node)
		}
	}
	return nil
}
