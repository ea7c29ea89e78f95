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

const typeName = install.ManifestType

var (
	inCluster = schema.Ref("cluster", "The cluster to apply to.", attr.ClusterType).Home()
	text      = schema.Withheld("yaml", "The objects, as YAML or JSON. The text is never stored. Only `-base` shows the fields that changed.", kube.Meaning).Late()
	files     = schema.Strings("files", "Files with the objects. A folder stands for the `*.yaml`, `*.yml` and `*.json` in it and below it, and one with a kustomization is built.")
	from      = schema.Ref("from", "A chart, which is installed as by `helm install --wait`.", attr.ChartType)

	content = schema.String("content", "The SHA-256 of the objects, whatever their layout.")
)

// Type implements [plan.Provider].
func (p Provider) Type() *schema.Type {
	return &schema.Type{
		Name: typeName,
		Doc: "Kubernetes objects of your own, from `yaml`, `files` or a chart. They are applied server-side, workloads are awaited, " +
			"and what has left the YAML is deleted, or given back if it was there before.",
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
