package manifest

import (
	"slices"

	"github.com/hashicorp/hcl/v2"

	"vlab/internal/kube"
	"vlab/plan"
	"vlab/providers/internal/attr"
	"vlab/providers/internal/install"
	"vlab/schema"
)

var (
	inCluster = schema.Ref("cluster", "The cluster to apply to.", attr.ClusterType).Home()
	text      = schema.Withheld("yaml", "The objects, as YAML or JSON. "+
		"vlab never stores the text, so a plan shows which fields changed only with `-base`.", kube.Meaning).Late()
	files = schema.Strings("files", "Files or folders with the objects. "+
		"For a folder, vlab reads every `*.yaml`, `*.yml` and `*.json` in it and below it. "+
		"A folder with a kustomization is built with Kustomize instead.")
	from = schema.Ref("from", "A `chart` block, which vlab installs as `helm install --wait` would.", attr.ChartType)

	content = schema.String("content", "The SHA-256 of the objects. Their formatting does not affect it.")
)

// Type implements [plan.Provider].
func (p Provider) Type() *schema.Type {
	return &schema.Type{
		Name: attr.ManifestType,
		Doc: "Installs [your own Kubernetes objects](installs.md#manifests), from `yaml`, `files` or a chart. " +
			"vlab applies them server-side, and waits for the workloads. When you remove an object from the YAML, vlab deletes it. " +
			"If the object existed before the manifest, vlab restores it instead.",
		Args:     schema.Block{Attrs: []schema.Field{inCluster, text, files, from, install.Images, attr.InjectedImages}},
		Computed: schema.Block{Attrs: p.block().Computed()},
	}
}

// Check implements [plan.Provider].
func (p Provider) Check(r *plan.Resource, planned *plan.Lab) hcl.Diagnostics {
	if given := []bool{text.IsSet(r.Args), files.IsSet(r.Args), from.IsSet(r.Args)}; len(slices.DeleteFunc(given, func(set bool) bool { return !set })) != 1 {
		return hcl.Diagnostics{r.Args.Errorf(nil, "A manifest needs one source", "Set exactly one of yaml, files and from.")}
	}
	// An error that pointed at yaml would quote it.
	var source schema.Field
	if files.IsSet(r.Args) {
		source = files
	} else if from.IsSet(r.Args) {
		source = from
	}
	_, diags := p.block().Check(r, planned, source)
	return append(diags, checkInjected(r, planned)...)
}
