// Package chart is the chart block: a Helm chart and its values, which the blocks that install it render.
package chart

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"vlab/internal/helm"
	"vlab/internal/host"
	"vlab/internal/kube"
	"vlab/internal/phrase"
	"vlab/plan"
	"vlab/providers/internal/attr"
	"vlab/schema"
)

// Provider implements [plan.Provider].
type Provider struct {
	Host *host.Host
}

// Check implements [plan.Provider].
func (p Provider) Check(r *plan.Resource, _ *plan.Lab) hcl.Diagnostics {
	chart, diag := p.load(r.Args)
	if diag != nil {
		return hcl.Diagnostics{diag}
	}
	digest.Set(r.Args, chart.Digest)
	r.Args.SetOrigin(digest, attr.FromChart)
	if !release.IsSet(r.Args) {
		release.Set(r.Args, strings.ToLower(strings.ReplaceAll(r.Addr.Name, "_", "-")))
		if err := helm.CheckName(release.Get(r.Args)); err != nil {
			return hcl.Diagnostics{r.Args.Errorf(nil, "The release needs a name", "Helm gives no release the name of this block. Set release.")}
		}
	}
	given, err := p.readValues(r.Args)
	if err != nil {
		// An error that pointed at values would quote them.
		return hcl.Diagnostics{r.Args.Errorf(nil, "Invalid values", "%s", phrase.Sentence(err))}
	}
	r.Unstored = attr.Chart{
		Release:    &helm.Release{Chart: chart, Name: release.Get(r.Args), Namespace: namespace.Get(r.Args), Values: given},
		Sensitive:  r.Args.Sensitive(values) || r.Args.Sensitive(set),
		Downloaded: repository.IsSet(r.Args),
	}
	return nil
}

func (p Provider) load(args *schema.Values) (*helm.Chart, *hcl.Diagnostic) {
	from := helm.Remote{Repository: repository.Get(args), Name: name.Get(args), Version: version.Get(args), Digest: digest.Get(args)}
	switch local, parts := path.Get(args) != "", []string{from.Repository, from.Name, from.Version}; {
	case local && cmp.Or(parts...) != "", !local && slices.Contains(parts, ""):
		return nil, args.Errorf(nil, "A chart needs one source", "Set either path, or repository, name and version.")
	case !local:
		chart, err := from.Load(context.Background())
		if err != nil {
			return nil, args.Errorf(repository, "Cannot download the chart", "%s", phrase.Sentence(err))
		}
		return chart, nil
	}
	chart, err := helm.Load(p.Host.Files, path.Get(args))
	if err != nil {
		return nil, args.Errorf(path, "Cannot read the chart", "%s", phrase.Sentence(err))
	}
	if err := chart.CheckDigest(from.Digest); err != nil {
		return nil, args.Errorf(digest, "Another chart", "%s", phrase.Sentence(err))
	}
	return chart, nil
}

// readValues also puts the merged values in the place of their layers, and so the plan and the state
// follow the content of files, whatever its layout.
func (p Provider) readValues(args *schema.Values) (all helm.Values, err error) {
	for i, text := range values.Get(args) {
		place := fmt.Sprintf("item %d of values", i+1)
		if isPath(text) {
			place = text
			if text, err = kube.ReadFile(p.Host.Files, place); err != nil {
				return all, err
			}
		}
		if err := all.Merge(text); err != nil {
			return all, fmt.Errorf("in %s: %w", place, err)
		}
	}
	if args.Sensitive(values) {
		for _, text := range all.Texts() {
			p.Host.Redactor.AddIfPart(text) // an error of Helm's may quote it alone
		}
	}
	if values.IsSet(args) {
		values.Set(args, []string{all.String()})
	}
	single := set.Get(args)
	for _, key := range slices.Sorted(maps.Keys(single)) {
		err = cmp.Or(err, all.Set(key, single[key]))
	}
	return all, err
}

// isPath tells a path from YAML with a map at its top, or with nothing.
func isPath(text string) bool {
	return text != "" && !strings.ContainsAny(text, "\n{") && !strings.Contains(text, ": ")
}

// Refresh implements [plan.Provider]. A chart lives nowhere, so nothing can happen to it.
func (Provider) Refresh(context.Context, *plan.Resource, *plan.Lab) (plan.Drift, error) {
	return plan.Drift{}, nil
}

// Plan implements [plan.Provider]. The arguments show every change, and only the state has to follow.
func (Provider) Plan(context.Context, *plan.Change) error { return nil }

// Delete implements [plan.Provider].
func (Provider) Delete(*plan.Change) *plan.Step { return nil }
