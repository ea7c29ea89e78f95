package attr

import (
	"maps"

	"vlab/internal/kube"
	"vlab/plan"
	"vlab/schema"
)

// ManifestType is the name of the manifest block.
const ManifestType = "manifest"

// InjectedImages is an argument of a manifest.
var InjectedImages = schema.AddrMap("injected_images", "Maps an image name that only a webhook or an operator writes into pods to an `image` block. "+
	"The name must have its tag. The nodes get the image [under exactly that name](mesh.md#injected-images).", ImageType)

// InjectedBy returns the image block for each of a resource's [InjectedImages], by the image's full name.
func InjectedBy(r *plan.Resource) map[string]schema.Addr {
	blocks := map[string]schema.Addr{}
	if r != nil && r.Addr.Type == ManifestType {
		for name, block := range InjectedImages.Get(r.Args) {
			blocks[kube.ImageName(name)] = block
		}
	}
	return blocks
}

// InjectedIn is [InjectedBy] for all of a cluster.
func InjectedIn(cluster schema.Addr, in *plan.Lab) map[string]schema.Addr {
	blocks := map[string]schema.Addr{}
	for _, r := range in.ResidentsOfType(cluster, ManifestType) {
		maps.Copy(blocks, InjectedBy(r))
	}
	return blocks
}
