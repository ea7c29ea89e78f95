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
	"vlab/providers/internal/vipaddress"
	"vlab/schema"
)

var (
	inCluster = schema.Ref("cluster", "The cluster to install into. It can have one metallb.", attr.ClusterType).Home()
	from      = attr.From("MetalLB's manifest, as a path or as text, or a chart block. Its text is never stored.").Required()
	config    = schema.Withheld("config", "Your pools, advertisements, peers and memberlist's ConfigMap, as a path or as text, if `from` lacks them.", kube.Meaning)
	nodes     = schema.Strings("nodes", "The nodes that may announce the VIP. The default is those with a speaker that your advertisements and peers select, "+
		"unless they are excluded from load balancers, as control planes are.")
	holder = schema.String("holder", "The node that has the VIP when a run starts. The default is the last of `nodes`. In layer 2 mode a hash of "+
		"the address decides that, so vlab chooses an address that gives the holder. With your own `address`, the default is the node that it gives.")

	rendered      = schema.String(attr.Rendered.Name(), "The SHA-256 of the objects in `from` and `config`, whatever their layout.")
	holderInForce = schema.String(holder.Name(), "The node that has the VIP when a run starts.")
	speakers      = schema.Strings("speakers", "The nodes that run a speaker.")
	namespace     = schema.String("namespace", "The namespace of the speakers.")
	daemonSet     = schema.String("daemonset", "The name of their DaemonSet.")
	memberlist    = schema.String("memberlist", "The settings of memberlist that the models go by, as JSON.")
	liveness      = schema.Duration("liveness", "The least time after which the kubelet kills a speaker that hangs, or zero without a liveness probe.")
	holdTime      = schema.Duration("hold_time", "The hold time of the BGP sessions.")
)

// Type implements [plan.Provider].
func (p Provider) Type() *schema.Type {
	return &schema.Type{
		Name: attr.MetalLBType,
		Doc: "MetalLB from your chart or manifest, in layer 2 mode, or with `bgp` in native BGP mode. " +
			"vlab adds a pool for the VIP, an advertisement and a peer, and shows what it overrides in yours.",
		Args: schema.Block{
			Attrs:  slices.Concat([]schema.Field{inCluster, from, config, install.Images, nodes, holder}, vipaddress.Args()),
			Blocks: []*schema.Nested{peering.Block},
		},
		Computed: schema.Block{Attrs: slices.Concat(vipaddress.Computed(), p.block().Computed(), []schema.Field{
			attr.ImageSource, attr.Content, holderInForce, speakers, namespace, daemonSet, attr.Class, memberlist, liveness, holdTime,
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
	if choice := from.Get(r.Args); isPath(choice.Text) || !choice.Ref.IsZero() {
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
