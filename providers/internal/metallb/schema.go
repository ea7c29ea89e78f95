package metallb

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"vlab/internal/kube"
	"vlab/internal/phrase"
	"vlab/plan"
	"vlab/providers/internal/attr"
	"vlab/providers/internal/install"
	"vlab/providers/internal/peering"
	"vlab/providers/internal/userpath"
	"vlab/providers/internal/vipaddress"
	"vlab/schema"
)

var (
	inCluster = schema.Ref("cluster", "The cluster to install into. A cluster can have one `metallb`.", attr.ClusterType).Home()
	from      = attr.From("MetalLB's manifest, as a path or as text, or a `chart` block. vlab never stores its text.").Required()
	config    = schema.Withheld("config", "Your address pools, advertisements, peers and memberlist ConfigMap, as a path or as text. "+
		"Set it if `from` does not have them.", kube.Meaning)
	nodes = schema.Strings("nodes", "The nodes that may announce the VIP. "+
		"The default is the nodes that run a speaker and that your advertisements and peers select. "+
		"The default leaves out nodes that are excluded from load balancers, such as control planes.")
	holder = schema.String("holder", "The node that has the VIP when a run starts. The default is the last of `nodes`. "+
		"In layer 2 mode, MetalLB picks the node by a hash of the address, so vlab chooses an address that leads to this node. "+
		"If you set `address`, the default is the node that the hash picks.")

	rendered      = schema.String(attr.Rendered.Name(), "The SHA-256 of the objects in `from` and `config`. Their formatting does not affect it.")
	holderInForce = schema.String(holder.Name(), "The node that has the VIP when a run starts.")
	speakers      = schema.Strings("speakers", "The nodes that run a speaker.")
	namespace     = schema.String("namespace", "The namespace of the speakers.")
	daemonSet     = schema.String("daemonset", "The name of the speakers' DaemonSet.")
	memberlist    = schema.String("memberlist", "The settings of memberlist, MetalLB's gossip library, that the predictions use, as JSON.")
	liveness      = schema.Duration("liveness", "The shortest time after which the kubelet kills a speaker that hangs. "+
		"It is zero without a liveness probe.")
	holdTime = schema.Duration("hold_time", "The hold time of the BGP sessions.")
)

// Type implements [plan.Provider].
func (p Provider) Type() *schema.Type {
	return &schema.Type{
		Name: attr.MetalLBType,
		Doc: "Installs [MetalLB](metallb.md) from your chart or manifest. It runs in layer 2 mode, or in native BGP mode if there is a `bgp` block. " +
			"vlab adds an address pool for the VIP, an advertisement and, under BGP, a peer. The plan shows which of your settings vlab overrides.",
		Args: schema.Block{
			Attrs:  slices.Concat([]schema.Field{inCluster, from, config, install.Images, nodes, holder}, vipaddress.Args()),
			Blocks: []*schema.Nested{peering.Block},
		},
		Computed: schema.Block{Attrs: slices.Concat(vipaddress.Computed(), p.block().Computed(), []schema.Field{
			attr.ImageSource, attr.Content, holderInForce, speakers, namespace, daemonSet, attr.Class, memberlist, liveness, holdTime, attr.Overrides,
		})},
	}
}

// Check implements [plan.Provider].
func (p Provider) Check(r *plan.Resource, planned *plan.Lab) hcl.Diagnostics {
	for _, other := range planned.Residents(r.Args.Home()) {
		if other.Addr.Type == attr.MetalLBType {
			return hcl.Diagnostics{r.Args.Errorf(inCluster, "Two metallbs in one cluster", "%s is already in %s, and a cluster can have one. Give each its own cluster.", other.Addr, r.Args.Home())}
		}
	}
	// An error that pointed at YAML in the block would quote it.
	var source schema.Field
	if choice := from.Get(r.Args); userpath.IsPath(choice.Text) || !choice.Ref.IsZero() {
		source = from
	}
	s, diags := p.block().Check(r, planned, source)
	if diags = append(diags, vipaddress.Check(r, planned)...); diags.HasErrors() {
		return diags
	}
	w, err := readWritten(s)
	if err != nil {
		return append(diags, r.Args.Errorf(source, "Cannot install this MetalLB", "%s", phrase.Sentence(err)))
	}
	w.store(r.Computed)
	diags = append(diags, attr.CheckClass(r, planned)...)
	if peering.In(r.Args) {
		diags = append(diags, w.checkBGP(r, planned)...)
	} else {
		diags = append(diags, w.checkLayer2(r)...)
	}
	return append(diags, w.checkNodes(r, planned.Get(r.Args.Home()))...)
}

func (w written) checkLayer2(r *plan.Resource) hcl.Diagnostics {
	holdTime.Set(r.Computed, 0)
	if peers := w.ofKind(peerKind); len(peers) > 0 && len(w.ofKind(l2Kind)) == 0 {
		return hcl.Diagnostics{r.Args.Errorf(nil, "BGP needs a router",
			"It has %s and no L2Advertisement. Add a router block, and bgp { router = router.NAME } here.", peers[0])}
	}
	if !w.gossips {
		return hcl.Diagnostics{r.Args.Warnf(nil, "The speakers do not watch each other",
			"Without memberlist no speaker notices that a node has failed, and the VIP stays there. %s", cmp.Or(forChart(r, "speaker.memberlist.enabled = true"),
				"Set METALLB_ML_BIND_ADDR and METALLB_ML_LABELS."))}
	}
	return nil
}

// forChart advises to set some values, if the block has a chart.
func forChart(r *plan.Resource, values string) string {
	if chart := from.Get(r.Args).Ref; !chart.IsZero() {
		return fmt.Sprintf("In %s, set %s.", chart, values)
	}
	return ""
}
