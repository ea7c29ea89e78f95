package kubevip

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"os"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"k8s.io/apimachinery/pkg/util/validation"

	"vlab/internal/cluster"
	"vlab/internal/images"
	"vlab/internal/kube"
	"vlab/internal/phrase"
	"vlab/plan"
	"vlab/providers/internal/attr"
	"vlab/schema"
)

// Values of vipMode and election.
const controlPlaneMode, perServiceElection = "control_plane", "per_service"

const defaultImage = "ghcr.io/kube-vip/kube-vip:v1.3.1@sha256:1962f9daf226503f7e6b107f595cb28b7917fd2d0113957075e19a3e5a6c1e33"

var (
	inCluster = schema.Ref("cluster", "The cluster to install into. It can have one kube_vip.", attr.ClusterType).Home()
	image     = schema.RefOrString("image",
		"An image block, or a ref. The default is `VLAB_KUBE_VIP_IMAGE`, or else kube-vip 1.3.1, pinned by digest.", attr.ImageType).
		Check(checkImage)
	vipMode = schema.Enum("mode", "What the VIP is for: Services, from a DaemonSet, or the API server, from static pods.", "services", controlPlaneMode).
		Default("services").Replaces()
	election  = schema.Enum("election", "Whether all Services share one Lease, or each has its own.", "global", perServiceElection).Default("global")
	vipNodes  = schema.Strings("nodes", "The nodes that run kube-vip. The default is all workers, or for the API server all control planes.")
	vipHolder = schema.String("holder", "The node that has the VIP when a run starts. The default is the last of `nodes`.")
	address   = schema.String("address", "The VIP, inside the cluster's subnet. The default is the subnet's last address less five.").
			Late().Check(checkAddress)
	env = schema.Map("env", "More environment variables for kube-vip. Those that have an argument here are refused.", schema.String).
		Late().Secret().Check(checkEnv)
	from = schema.Withheld("from", "Your own manifest or rendered chart, as a path or as text. It replaces the defaults of "+
		"`mode`, `election`, `image` and the timers, and is never shown or stored.", kube.Meaning)

	objects   = schema.Map("objects", "The kind and a digest of each of its objects, by which an edit shows.", schema.String)
	staticPod = schema.String("static_pod", "The SHA-256 of the static pod's file, by which an edit shows.")
)

// Type implements [plan.Provider].
func (Provider) Type() *schema.Type {
	return &schema.Type{
		Name: attr.KubeVIPType,
		Doc:  "kube-vip in ARP mode, for Services or for the API server. Changing `holder` or `nodes` only relabels nodes. Any other change reinstalls kube-vip.",
		Args: schema.Block{Attrs: []schema.Field{
			inCluster, vipMode, election, image, vipNodes, vipHolder,
			leaseDuration, renewDeadline, retryPeriod, arpInterval, address, env, from,
		}},
		Computed: schema.Block{Attrs: []schema.Field{attr.Address, attr.ImageSource, attr.Content, objects, staticPod}},
	}
}

func checkImage(c schema.Choice) error {
	if !c.Ref.IsZero() {
		return nil
	}
	return images.CheckRef(c.Text)
}

func checkAddress(s string) error {
	if ip, err := netip.ParseAddr(s); err != nil || !ip.Is4() {
		return fmt.Errorf("%q is not an IPv4 address", s)
	}
	return nil
}

func checkEnv(vars map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(vars)) {
		if len(validation.IsEnvVarName(name)) > 0 {
			return fmt.Errorf("%q is not the name of an environment variable", name)
		}
		if hint, reserved := reservedEnv(name); reserved {
			return fmt.Errorf("the plan and the results rely on %s, so env cannot change it%s", name, hint)
		}
	}
	return nil
}

// Check implements [plan.Provider].
func (p Provider) Check(r *plan.Resource, planned *plan.Lab) hcl.Diagnostics {
	// An error that pointed at YAML in the block would quote it.
	var written schema.Field
	if isPath(from.Get(r.Args)) {
		written = from
	}
	unfit := func(err error) *hcl.Diagnostic {
		return r.Args.Errorf(written, "Cannot install this kube-vip", "%s", phrase.Sentence(err))
	}
	if from.IsSet(r.Args) {
		if err := p.readFrom(r.Args); err != nil {
			return hcl.Diagnostics{unfit(err)}
		}
	}
	home := attr.HomeOf(r, planned)
	diags := append(checkTimers(r.Args), checkNodes(r, home)...)
	if resourceOf(r).ControlPlane {
		diags = append(diags, checkControlPlane(r, home)...)
	}
	for _, other := range planned.Residents(home.Addr) {
		if other.Addr.Type == attr.KubeVIPType {
			diags = append(diags, r.Args.Errorf(inCluster, "Two kube_vips in one cluster",
				"%s is already in %s, and the two would share a Lease. Give each its own cluster.", other.Addr, home.Addr))
		}
	}
	if !image.IsSet(r.Args) {
		ref := cmp.Or(os.Getenv("VLAB_KUBE_VIP_IMAGE"), defaultImage)
		if err := images.CheckRef(ref); err != nil {
			diags = append(diags, r.Args.Errorf(nil, "Invalid VLAB_KUBE_VIP_IMAGE", "%s", phrase.Sentence(err)))
		}
		image.Set(r.Args, schema.Choice{Text: ref})
	}
	attr.ImageSource.Set(r.Computed, imageOf(r, planned).Source)
	if from.IsSet(r.Args) {
		if _, err := fit(resourceOf(r), "", ""); err != nil {
			diags = append(diags, unfit(err))
		}
	}
	return diags
}

func checkControlPlane(r *plan.Resource, home cluster.Cluster) (diags hcl.Diagnostics) {
	vip := resourceOf(r)
	if vip.PerService {
		diags = append(diags, r.Args.Errorf(election, "No Services to elect for", "The API server has one VIP and one Lease. Remove election."))
	}
	for _, node := range vip.Nodes {
		if slices.Contains(home.Workers(), node) {
			diags = append(diags, r.Args.Errorf(vipNodes, "Not a control plane",
				"The API server's VIP needs an API server on its node, and %q is a worker. Choose among %s.", node, phrase.And(phrase.Quoted(home.ControlPlanes()))))
		}
	}
	if n := len(home.ControlPlanes()); n < 3 {
		diags = append(diags, r.Args.Warnf(vipMode, "Too few control planes for a failover",
			"%s has %s, so etcd stops when one is lost, and no other node can take the Lease. Set control_planes = 3.", home.Addr, phrase.Count(n, "control plane")))
	}
	return diags
}

// checkNodes also fills in nodes and holder. It sorts the nodes, whose order matters only for the
// holder's default.
func checkNodes(r *plan.Resource, home cluster.Cluster) (diags hcl.Diagnostics) {
	args := r.Args
	nodes, chosen := vipNodes.Lookup(args)
	switch {
	case chosen:
	case resourceOf(r).ControlPlane:
		nodes = home.ControlPlanes()
	default:
		nodes = home.Workers()
	}
	if len(nodes) == 0 {
		return hcl.Diagnostics{args.Errorf(vipNodes, "No node for kube-vip", "Give %s a worker, or name a node in nodes.", home.Addr)}
	}
	for _, node := range nodes {
		if !slices.Contains(home.Nodes(), node) {
			diags = append(diags, args.Errorf(vipNodes, "Unknown node", "%s has no node %q.%s", home.Addr, node, phrase.Suggest(node, home.Nodes())))
		}
	}
	holder, chosen := vipHolder.Lookup(args)
	switch {
	case !chosen:
		vipHolder.Set(args, nodes[len(nodes)-1])
	case !slices.Contains(home.Nodes(), holder):
		diags = append(diags, args.Errorf(vipHolder, "Unknown node", "%s has no node %q.%s", home.Addr, holder, phrase.Suggest(holder, nodes)))
	case !slices.Contains(nodes, holder):
		diags = append(diags, args.Errorf(vipHolder, "The holder runs no kube-vip", "Add %q to nodes, or choose %s.", holder, phrase.Or(phrase.Quoted(nodes))))
	}
	vipNodes.Set(args, slices.Compact(slices.Sorted(slices.Values(nodes))))
	return diags
}

// imageOf returns the image that the arguments choose.
func imageOf(r *plan.Resource, in *plan.Lab) images.Image {
	return attr.Chosen(image.Get(r.Args), in)
}
