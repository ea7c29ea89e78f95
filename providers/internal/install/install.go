// Package install is what the blocks share that install a user's objects as they are written: it reads them, maps their
// images, shows what differs, finds drift, and applies them.
package install

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"vlab/internal/host"
	"vlab/internal/images"
	"vlab/internal/kube"
	"vlab/internal/phrase"
	"vlab/plan"
	"vlab/providers/internal/attr"
	"vlab/providers/internal/podnetwork"
	"vlab/schema"
)

// Namespace is for the objects that name none.
const Namespace = "default"

// Images is an argument of each such block.
var Images = schema.AddrMap("images", "Maps an image name in the YAML to the `image` block that replaces it. A name without a tag matches every tag.", attr.ImageType)

var (
	objects = schema.Map("objects", "A short digest of each object, as it is applied.", schema.String)
	altered = schema.Map("altered", "The path and a short digest of each chart object that has generated values or that a hook has changed, as the apply left the object.", schema.String)
)

// Text is an argument that is [schema.Withheld].
type Text interface {
	schema.Field
	Name() string
}

// Block is a type of block that installs objects.
type Block struct {
	Host *host.Host
	// Texts are the arguments that may have objects as YAML.
	Texts []Text
	// Digest is computed: the SHA-256 of all objects.
	Digest schema.Attr[string]
	// Chart returns the chart block that the arguments name, or the zero address. Read returns all other objects.
	Chart func(args *schema.Values) schema.Addr
	Read  func(args *schema.Values) (kube.Documents, error)
	// IsConfig, if set, picks the objects for [Source.Config].
	IsConfig func(kube.Document) bool
}

// Computed returns the attributes that it sets.
func (b Block) Computed() []schema.Field {
	return []schema.Field{objects, b.Digest, altered, attr.LocalServices}
}

// Check is for [plan.Provider.Check]. It returns the objects with their images mapped, or none while only apply can tell
// them. Complaints about the objects point at an argument, which is nil if they would quote YAML.
func (b Block) Check(r *plan.Resource, planned *plan.Lab, written schema.Field) (Source, hcl.Diagnostics) {
	hasChart := !b.Chart(r.Args).IsZero()
	if !hasChart {
		altered.Set(r.Computed, nil)
	}
	if !b.knows(r) {
		return Source{}, nil
	}
	for _, block := range Images.Get(r.Args) {
		if planned.Get(block) == nil {
			return Source{}, hcl.Diagnostics{r.Args.Errorf(Images, "Invalid reference", "Refer to %s itself, not to a copy of its attributes.", block)}
		}
	}
	s, err := b.Load(r, planned)
	if err != nil {
		return s, hcl.Diagnostics{r.Args.Errorf(written, "Invalid manifest", "%s", phrase.Sentence(err))}
	}
	docs := s.All()
	if _, err := useImages(docs, r, planned); err != nil {
		return s, hcl.Diagnostics{r.Args.Errorf(Images, "Unused image", "%s", phrase.Sentence(err))}
	}
	own := digests(docs)
	if diag := cmp.Or(checkConfig(r, own, planned), claimObjects(r, own, hasChart, planned, written)); diag != nil {
		return s, hcl.Diagnostics{diag}
	}
	objects.Set(r.Computed, own)
	attr.LocalServices.Set(r.Computed, localServices(docs))
	attr.Remember(r, docs, Namespace, s.Chart.Sensitive || slices.ContainsFunc(b.Texts, func(t Text) bool { return r.Args.Sensitive(t) }))
	if diags := podnetwork.CheckOrder(r, planned); diags != nil {
		return s, diags
	}
	if s.losses != "" {
		return s, hcl.Diagnostics{r.Args.Warnf(written, "Parts of a dump are left out", "%s %s.", s.losses, undump)}
	}
	return s, nil
}

// claimObjects refuses an object that another block in the cluster installs too.
func claimObjects(r *plan.Resource, own map[string]string, hasChart bool, planned *plan.Lab, written schema.Field) *hcl.Diagnostic {
	home := r.Args.Home()
	for _, key := range slices.Sorted(maps.Keys(own)) {
		claim := plan.Claim{Home: home, Name: "the object " + key}
		for _, other := range planned.Claimants(claim) {
			// Releases share what their charts have in crds.
			charts := hasChart || slices.ContainsFunc(other.DependsOn, func(a schema.Addr) bool { return a.Type == attr.ChartType })
			if !charts || !strings.HasPrefix(key, "CustomResourceDefinition.") {
				return r.Args.Errorf(written, "Two manifests with one object",
					"%s has %s too, and removing either would delete it. Keep it in one, and let the other depend on that.", other.Addr, key)
			}
		}
		r.Claims = append(r.Claims, claim)
	}
	return nil
}

// checkConfig refuses a manifest beside a metallb with objects that the metallb would have to know of. Either may come first.
func checkConfig(r *plan.Resource, own map[string]string, planned *plan.Lab) (diag *hcl.Diagnostic) {
	if r.Addr.Type == attr.MetalLBType {
		for _, manifest := range planned.ResidentsOfType(r.Args.Home(), attr.ManifestType) {
			diag = cmp.Or(diag, refuseConfig(r, manifest, objects.Get(manifest.Computed), r))
		}
	} else if lbs := planned.ResidentsOfType(r.Args.Home(), attr.MetalLBType); lbs != nil {
		diag = refuseConfig(r, r, own, lbs[0])
	}
	return diag
}

// refuseConfig blames r, which is one of the two, if the manifest's objects steer the metallb.
func refuseConfig(r, manifest *plan.Resource, keys map[string]string, lb *plan.Resource) *hcl.Diagnostic {
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		if steersMetalLB.MatchString(key) {
			return r.Args.Errorf(nil, "MetalLB's configuration is in a manifest",
				"%s has %s, which decides how the VIP fails over. Move it to config in %s, which fits it to the lab.", manifest.Addr, key, lb.Addr)
		}
	}
	return nil
}

var steersMetalLB = regexp.MustCompile(`^(L2Advertisement|BGPAdvertisement|BGPPeer)\.metallb\.io |^ConfigMap (.*/)?metallb-memberlist-config$`)

// knows reports whether the objects can be read yet. Only a manifest's text may wait for the apply.
func (Block) knows(r *plan.Resource) bool { return r.Addr.Type != attr.ManifestType || r.Args.Known() }

// render returns the objects as they are applied, or none while only apply can tell them. It sets
// what is computed.
func (b Block) render(r *plan.Resource, in *plan.Lab) (Source, error) {
	b.Digest.SetUnknown(r.Computed)
	if !b.knows(r) {
		objects.SetUnknown(r.Computed)
		attr.LocalServices.SetUnknown(r.Computed)
		return Source{}, nil
	}
	s, err := b.Load(r, in)
	if err != nil {
		return Source{}, err
	}
	if known, err := useImages(s.Objects, r, in); err != nil || !known {
		return Source{}, err
	}
	stamp(s.Objects)
	objects.Set(r.Computed, digests(s.All()))
	attr.LocalServices.Set(r.Computed, localServices(s.All()))
	b.Digest.Set(r.Computed, s.digest())
	return s, nil
}

// localServices names those that keep each request from outside on the node where it arrives.
func localServices(docs kube.Documents) (names []string) {
	for _, d := range docs {
		if policy, _, _ := unstructured.NestedString(d.Object, "spec", "externalTrafficPolicy"); d.Is("Service") && policy == "Local" {
			names = append(names, kube.Name{Namespace: cmp.Or(d.GetNamespace(), Namespace), Name: d.GetName()}.String())
		}
	}
	slices.Sort(names)
	return names
}

// BundleOf returns objects as a resource applies them.
func BundleOf(r *plan.Resource, docs kube.Documents) kube.Bundle {
	return kube.Bundle{Documents: docs, Owner: r.ID, Namespace: Namespace}
}

func digests(docs kube.Documents) map[string]string {
	byKey := map[string]string{}
	for key, d := range attr.ByKey(docs, Namespace) {
		byKey[key] = images.Short(d.Digest())
	}
	return byKey
}
