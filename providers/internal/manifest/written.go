package manifest

import (
	"fmt"

	"vlab/internal/images"
	"vlab/plan"
	"vlab/providers/internal/attr"
	"vlab/providers/internal/install"
	"vlab/schema"
)

// Written returns what the manifests of a cluster say.
func (p Provider) Written(cluster schema.Addr, in *plan.Lab) (attr.Written, error) {
	all := attr.Written{Objects: map[string]string{}, Images: map[string]map[string]images.Image{}}
	for _, r := range in.ResidentsOfType(cluster, attr.ManifestType) {
		for name, block := range attr.InjectedBy(r) {
			key := "the injected image " + name
			all.Objects[key], all.Images[key] = name, map[string]images.Image{name: attr.ImageOf(in.Get(block))}
		}
		if !r.Args.Known() {
			all.Pending = r.Addr.String()
			continue
		}
		s, err := p.block().Load(r, in)
		if err != nil {
			return all, fmt.Errorf("cannot read %s: %w", r.Addr, err)
		}
		for key, d := range attr.ByKey(s.All(), install.Namespace) {
			if d.Is("Secret") {
				d.Put(d.Data(), "data") // base64 would hide an address
			}
			// JSON would make all bytes that are not UTF-8 alike.
			all.Objects[key], all.Images[key] = fmt.Sprintf("%#v", d.Object), install.ImagesOf(d, r, in)
		}
	}
	return all, nil
}
