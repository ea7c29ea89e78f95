package fault

import (
	"slices"

	"vlab/internal/cluster"
	"vlab/schema"
)

// NamesKubeProxy returns the argument by which a fault aims at kube-proxy, or nil.
func NamesKubeProxy(args *schema.Values) schema.Field {
	if processName.Get(args) == cluster.KubeProxy {
		return processName
	}
	named := append([]schema.Attr[string]{container}, controllers...)
	if i := slices.IndexFunc(named, func(a schema.Attr[string]) bool { return a.Get(args) == "kube-system/"+cluster.KubeProxy }); i >= 0 {
		return named[i]
	}
	return nil
}
