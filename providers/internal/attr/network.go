package attr

import (
	"maps"
	"slices"

	"vlab/internal/kube"
	"vlab/plan"
	"vlab/schema"
)

// NoCNI is the [CNI] of a cluster whose pod network comes from a manifest.
const NoCNI = "none"

// CNI is an argument of a cluster. It has no stored default, so that a state from before it stays as it is.
var CNI = schema.Enum("cni", "The pod network. The default is `kindnet`. With `none`, you [install a CNI with a manifest](networks.md#your-own-cni).", "kindnet", NoCNI).Replaces()

// Remembered returns the objects that [Remember] was given, and reports false if only apply will tell them.
func Remembered(r *plan.Resource) (docs kube.Documents, known bool) {
	kept, known := r.Unstored.(remembered)
	return slices.Collect(maps.Values(kept.byKey)), known
}
