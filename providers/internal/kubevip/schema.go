package kubevip

import (
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"k8s.io/apimachinery/pkg/util/validation"

	"vlab/internal/balancer/kubevip"
	"vlab/internal/images"
	"vlab/internal/phrase"
	"vlab/plan"
	"vlab/providers/internal/attr"
	"vlab/providers/internal/peering"
	"vlab/providers/internal/userpath"
	"vlab/providers/internal/vipaddress"
	"vlab/schema"
)

// Values of vipMode and election.
const (
	servicesMode, controlPlaneMode, bothModes = "services", "control_plane", "both"
	perServiceElection                        = "per_service"
)

const defaultImage = "ghcr.io/kube-vip/kube-vip:v1.3.1@sha256:1962f9daf226503f7e6b107f595cb28b7917fd2d0113957075e19a3e5a6c1e33"

var (
	inCluster = schema.Ref("cluster", "The cluster to install into. A cluster can have one `kube_vip`.", attr.ClusterType).Home()
	image     = schema.RefOrString("image",
		"An `image` block, or an image reference. "+
			"The default is `VLAB_KUBE_VIP_IMAGE` if that variable is set, and otherwise kube-vip 1.3.1, pinned by digest.", attr.ImageType).
		Check(checkImage)
	version = schema.String("version", "The release of kube-vip, such as `v0.8.9`. Set it if the image's tag does not name the release.").Check(checkVersion)
	vipMode = schema.Enum("mode", "What gets a VIP: Services, the API server, or both from one install.", servicesMode, controlPlaneMode, bothModes).
		Default(servicesMode).Replaces()
	election = schema.Enum("election", "Whether all Services share one Lease, or each Service has its own. "+
		"With `bgp`, `global` means that there is no election and all nodes advertise the VIP.", "global", perServiceElection).Default("global")
	vipNodes = schema.Strings("nodes", "The nodes that run kube-vip. "+
		"The default is all workers, or all control planes if kube-vip serves the API server. "+
		"With `from`, the default is the nodes that your manifest selects and tolerates.")
	vipHolder = schema.String("holder", "The node that has the VIP when a run starts. Faults hit this node by default. "+
		"The default is the last of `nodes`.")
	env = schema.Map("env", "More environment variables for kube-vip. vlab refuses a variable for which this block has an argument.", schema.String).
		Late().Secret().Check(checkEnv)
	from = attr.From("Your own manifest of kube-vip, as a path or as text, or a `chart` block. " +
		"It supplies the defaults of `mode`, `election`, `image`, `nodes` and the timers. vlab never stores its text.")

	releaseName = schema.String("release", "The release of kube-vip whose defaults and behaviour the plan assumes.")
	objects     = schema.Map("objects", "The kind and a digest of each installed object. vlab uses them to detect outside edits.", schema.String)
	staticPod   = schema.String("static_pod", "The SHA-256 of the static pod's file. vlab uses it to detect outside edits.")
)

// Type implements [plan.Provider].
func (Provider) Type() *schema.Type {
	return &schema.Type{
		Name: attr.KubeVIPType,
		Doc: "Installs [kube-vip](kube-vip.md), which gives a VIP to Services, to the API server or to both. " +
			"It announces the VIP by ARP, or by BGP if there is a `bgp` block. In the mode `both`, `address` is the VIP for Services. " +
			"Changing `holder` or `nodes` only relabels nodes. Any other change reinstalls kube-vip.",
		Args: schema.Block{
			Attrs: slices.Concat(
				[]schema.Field{inCluster, vipMode, election, image, version, vipNodes, vipHolder, leaseDuration, renewDeadline, retryPeriod, arpInterval},
				vipaddress.Args(), []schema.Field{env, from}),
			Blocks: []*schema.Nested{peering.Block},
		},
		Computed: schema.Block{Attrs: append(vipaddress.Computed(),
			attr.APIAddress, attr.APIIPv6Address, attr.ImageSource, attr.Content, attr.Rendered, releaseName,
			runsAs, namespace, appName, leases, attr.Class, apiAccess, checksAPI, unmodelled, ignoresEndpoints, bfdMultiplier, objects, staticPod, attr.Overrides,
		)},
	}
}

func checkImage(c schema.Choice) error {
	if !c.Ref.IsZero() {
		return nil
	}
	return images.CheckRef(c.Text)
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
	if diags := checkWrittenElection(r.Args); diags != nil {
		return diags
	}
	// An error that pointed at YAML in the block would quote it.
	var written schema.Field
	if userpath.IsPath(from.Get(r.Args).Text) {
		written = from
	}
	unfit := func(err error) *hcl.Diagnostic {
		return r.Args.Errorf(written, "Cannot install this kube-vip", "%s", phrase.Sentence(err))
	}
	given, err := p.read(r, planned)
	if err != nil {
		return hcl.Diagnostics{unfit(err)}
	}
	if attr.Rendered.Set(r.Computed, ""); given.chart.Release != nil {
		attr.Rendered.Set(r.Computed, given.All().Digest())
	}
	if from.IsSet(r.Args) {
		attr.Remember(r, given.All(), kubevip.Namespace, given.isSensitive(r.Args))
	}
	s, err := given.source(r.Args)
	if err != nil {
		return hcl.Diagnostics{unfit(err)}
	}
	slices.Concat(s.others, s.unused).AddSecrets(p.Host.Redactor) // those that an object carries as text
	s.settings.addPasswords(p.Host.Redactor)
	// The user has not written the built-in manifest.
	unfitSource := func(err error) *hcl.Diagnostic {
		if from.IsSet(r.Args) {
			err = s.doc.Errorf("%w", err)
		}
		return unfit(err)
	}
	diags := vipaddress.Check(r, planned)
	if err := s.complete(r, planned); err != nil {
		return append(diags, unfitSource(err))
	}
	home := planned.Get(r.Args.Home())
	diags = slices.Concat(diags, s.checkTimers(r.Args), s.checkNodes(r.Args, home))
	if peering.In(r.Args) {
		diags = append(diags, s.checkSession(r, planned)...)
	}
	if election.Get(r.Args) == perServiceElection && !servesServices(r.Args) {
		diags = append(diags, r.Args.Errorf(election, "No Services to elect for", "The API server has one VIP and one Lease. Remove election."))
	}
	for _, other := range planned.ResidentsOfType(home.Addr, attr.KubeVIPType) {
		diags = append(diags, r.Args.Errorf(inCluster, "Two kube_vips in one cluster",
			`%s is already in %s, and a cluster can have one. Give each its own cluster, or set mode = "both" on one.`, other.Addr, home.Addr))
	}
	in, err := s.fit(resourceIn(r, planned), imageOf(r, planned))
	if err != nil {
		return append(diags, unfitSource(err))
	}
	in.store(r.Computed)
	return append(diags, attr.CheckClass(r, planned)...)
}

// imageOf returns the image that the arguments choose.
func imageOf(r *plan.Resource, in *plan.Lab) images.Image {
	return attr.Chosen(image.Get(r.Args), in)
}
