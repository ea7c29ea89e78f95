// Package podnetwork checks that a cluster without a CNI or without kube-proxy gets a replacement before it needs one.
//
// No object says that it is a CNI. But only a pod that needs none can bring one, so a plan goes by that.
package podnetwork

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"vlab/internal/cluster"
	"vlab/internal/kube"
	"vlab/internal/phrase"
	"vlab/plan"
	"vlab/providers/internal/attr"
	"vlab/schema"
)

// CheckOrder refuses a block whose pods would wait for a CNI that may only come after it. Call it after [attr.Remember].
func CheckOrder(r *plan.Resource, in *plan.Lab) hcl.Diagnostics {
	home := r.Args.Home()
	if attr.CNI.Get(in.Get(home).Args) != attr.NoCNI {
		return nil
	}
	docs, _ := attr.Remembered(r)
	bringsCNI := func(other *plan.Resource) bool { return other.Args.Home() == home && brings(other, cluster.NeedsNoCNI) }
	if pods := podsOf(docs); len(pods) == 0 || slices.ContainsFunc(pods, cluster.NeedsNoCNI) || dependsOn(r, bringsCNI, in, map[schema.Addr]bool{}) {
		return nil
	}
	var candidates []string
	for _, other := range slices.DeleteFunc(in.Residents(home), func(other *plan.Resource) bool { return !bringsCNI(other) }) {
		candidates = append(candidates, "depends_on = ["+other.Addr.String()+"]")
	}
	advice := "Name the manifest that brings one in depends_on."
	if len(candidates) > 0 {
		advice = "Add " + phrase.Or(candidates) + "."
	}
	return hcl.Diagnostics{r.Args.Errorf(nil, "No CNI before this block", `%s has cni = "none", and these pods cannot start without one. %s`, home, advice)}
}

// LacksCNI reports whether nothing in the lab can give a cluster a pod network.
func LacksCNI(c schema.Addr, in *plan.Lab) bool {
	return attr.CNI.Get(in.Get(c).Args) == attr.NoCNI && lacks(c, in, cluster.NeedsNoCNI)
}

// LacksProxy reports whether nothing in the lab can forward a cluster's Services.
func LacksProxy(c schema.Addr, in *plan.Lab) bool {
	onHost := func(pod corev1.PodSpec) bool { return pod.HostNetwork }
	return attr.ProxyMode.Get(in.Get(c).Args) == cluster.NoProxy && lacks(c, in, onHost)
}

func lacks(c schema.Addr, in *plan.Lab, match func(corev1.PodSpec) bool) bool {
	return !slices.ContainsFunc(in.Residents(c), func(r *plan.Resource) bool { return brings(r, match) })
}

// brings reports whether a resource is a manifest that has such a pod, or may. No other block can bring a CNI or a proxy.
func brings(r *plan.Resource, match func(corev1.PodSpec) bool) bool {
	docs, known := attr.Remembered(r)
	return r.Addr.Type == attr.ManifestType && (!known || slices.ContainsFunc(podsOf(docs), match))
}

func dependsOn(r *plan.Resource, wanted func(*plan.Resource) bool, in *plan.Lab, seen map[schema.Addr]bool) bool {
	return slices.ContainsFunc(r.DependsOn, func(addr schema.Addr) bool {
		other, first := in.Get(addr), !seen[addr]
		seen[addr] = true
		return other != nil && first && (wanted(other) || dependsOn(other, wanted, in, seen))
	})
}

func podsOf(docs kube.Documents) (pods []corev1.PodSpec) {
	for _, d := range docs {
		var object struct {
			Spec struct {
				corev1.PodSpec `json:",inline"`

				Template corev1.PodTemplateSpec `json:"template"`
			} `json:"spec"`
		}
		switch err := runtime.DefaultUnstructuredConverter.FromUnstructured(d.Object, &object); {
		case err != nil: // it is another kind, or the API server will say what is wrong
		case d.Is("Pod"):
			pods = append(pods, object.Spec.PodSpec)
		case d.Is(kube.Controllers()...):
			pods = append(pods, object.Spec.Template.Spec)
		}
	}
	return pods
}
