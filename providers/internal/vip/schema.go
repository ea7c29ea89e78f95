package vip

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/hcl/v2"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"vlab/internal/balancer/custom"
	"vlab/internal/bgp"
	"vlab/internal/cluster"
	"vlab/plan"
	"vlab/providers/internal/attr"
	"vlab/providers/internal/peering"
	"vlab/providers/internal/vipaddress"
	"vlab/schema"
)

const defaultTakeover = time.Minute

var (
	inCluster = schema.Ref("cluster", "The cluster in which the announcer runs.", attr.ClusterType).Home()
	pods      = schema.String("pods", "The announcer's pods, as a namespace and a label selector: `kube-system/app=keepalived`.").Required().
			Check(func(s string) error {
			_, _, err := parsePods(s)
			return err
		})
	nodes  = schema.Strings("nodes", "The nodes that can have the VIP. Each must run one of the announcer's pods. The default is all workers.")
	holder = schema.String("holder", "The node that has the VIP when a run starts. If the announcer preempts, name the node that it prefers. "+
		"The default is the last of `nodes`.")
	longestTakeover = schema.Duration("longest_takeover", "Without `lease` or `bgp`, the longest time that the announcer may take to move the VIP or to preempt. "+
		"vlab waits up to this long for either. The default is 1m.").Check(attr.Between(time.Second, time.Hour))
)

// Type implements [plan.Provider].
func (Provider) Type() *schema.Type {
	return &schema.Type{
		Name: attr.VIPType,
		Doc: "Describes a VIP for Services that [a program of your own](vip.md) announces, such as keepalived, Cilium or BIRD. " +
			"That program is the announcer. The block installs nothing, so install the announcer with a `manifest`.",
		Args: schema.Block{
			Attrs: slices.Concat([]schema.Field{inCluster, pods, nodes, holder}, vipaddress.Args(),
				[]schema.Field{longestTakeover, lease, leaseDuration, renewDeadline, retryPeriod, arpInterval}),
			Blocks: []*schema.Nested{serviceBlock, peering.Block},
		},
		Computed: schema.Block{Attrs: vipaddress.Computed()},
	}
}

func parsePods(s string) (namespace string, selector labels.Selector, err error) {
	namespace, written, _ := strings.Cut(s, "/")
	if len(validation.IsDNS1123Label(namespace)) > 0 || strings.TrimSpace(written) == "" {
		return "", nil, errors.New(`it must be a namespace, a slash and a label selector, such as "kube-system/app=keepalived"`)
	}
	if selector, err = labels.Parse(written); err != nil {
		return "", nil, fmt.Errorf("%q is no label selector: %w", written, err)
	}
	// A reset deletes pods, and such a selector takes in whatever else the namespace has.
	if selector.Matches(labels.Set{}) {
		return "", nil, fmt.Errorf("%q also matches pods without labels: name a label that the announcer's pods have", written)
	}
	return namespace, selector, nil
}

// Check implements [plan.Provider].
func (Provider) Check(r *plan.Resource, planned *plan.Lab) hcl.Diagnostics {
	diags := slices.Concat(vipaddress.Check(r, planned), checkNodes(r.Args, attr.HomeOf(r, planned)), checkLease(r.Args), checkService(r))
	if peering.In(r.Args) {
		diags = append(diags, peering.Check(r, planned, peering.Timers(r.Args, bgp.Timers{}))...)
	}
	if longestTakeover.IsSet(r.Args) && (lease.IsSet(r.Args) || peering.In(r.Args)) {
		diags = append(diags, r.Args.Errorf(longestTakeover, "Two bounds on the takeover", "With lease or bgp, the timers bound it. Remove longest_takeover."))
	}
	return diags
}

// checkNodes also fills in nodes and holder. It sorts the nodes, whose order matters only for the holder's default.
func checkNodes(args *schema.Values, home cluster.Cluster) hcl.Diagnostics {
	all, chosen := nodes.Lookup(args)
	if !chosen {
		all = home.Workers()
	}
	if len(all) == 0 {
		return hcl.Diagnostics{args.Errorf(nodes, "No node for the announcer", "Give %s a worker, or name a node in nodes.", home.Addr)}
	}
	return attr.Candidates{Program: custom.Program, Nodes: nodes, Holder: holder}.Settle(args, home, all)
}
