package cell

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"k8s.io/apimachinery/pkg/util/validation"

	"vlab/internal/experiment"
	"vlab/internal/kube"
	"vlab/internal/workload"
	"vlab/schema"
)

// What takes the pods of clients, or those of vlab's own workload, into a mesh.
var (
	podLabels      = schema.Map("labels", "Labels for the pods, such as the label that asks a [service mesh](mesh.md) for a sidecar.", schema.String).Check(checkLabels)
	podAnnotations = schema.Map("annotations", "Annotations for the pods.", schema.String).Check(checkKeys)
	sidecar        = schema.String("sidecar", "The name of a container that each pod must have, such as a mesh's proxy. "+
		"If a pod lacks the container, the cell ends with an error instead of measuring pods outside the mesh.").
		Check(checkName(validation.IsDNS1123Label))
	podNamespace = schema.String("namespace", "The namespace of the clients' pods. It must exist. The default is the Service's namespace.").
			Check(checkName(validation.IsDNS1123Label))
	serviceAccount = schema.String("service_account", "The service account of the clients' pods, which is their identity in a mesh. "+
		"By default they use the namespace's default account.").
		Check(checkName(validation.IsDNS1123Subdomain))
)

func checkName(problems func(string) []string) func(string) error {
	return func(name string) error {
		if len(problems(name)) > 0 {
			return errors.New(`it must be a name in Kubernetes, of lower-case letters, digits and "-"`)
		}
		return nil
	}
}

func checkKeys(all map[string]string) error {
	for _, key := range slices.Sorted(maps.Keys(all)) {
		switch {
		case len(validation.IsQualifiedName(key)) > 0:
			return fmt.Errorf(`%q is not a key, such as "example.com/inject"`, key)
		case strings.HasPrefix(key, "vlab/"):
			return fmt.Errorf("%q is vlab's own", key)
		}
	}
	return nil
}

func checkLabels(all map[string]string) error {
	for _, key := range slices.Sorted(maps.Keys(all)) {
		if len(validation.IsValidLabelValue(all[key])) > 0 {
			return fmt.Errorf(`the value of %q must be at most 63 letters, digits, "-", "_" and "."`, key)
		}
	}
	return checkKeys(all)
}

// podsOf reads the block of clients that are in pods.
func podsOf(block *schema.Values) *experiment.Pods {
	return &experiment.Pods{
		Namespace: podNamespace.Get(block), ServiceAccount: serviceAccount.Get(block), Sidecar: sidecar.Get(block),
		Labels: podLabels.Get(block), Annotations: podAnnotations.Get(block),
	}
}

// serviceNamespace returns that of the Service which the clients ask.
func serviceNamespace(args *schema.Values) string {
	if users, _ := serviceOf(args); users != nil {
		return users.Namespace
	}
	return workload.Namespace
}

func checkReplicaLabels(block *schema.Values) hcl.Diagnostics {
	if _, taken := podLabels.Get(block)[kube.NameLabel]; taken {
		return hcl.Diagnostics{block.Errorf(podLabels, "That label is taken", "vlab's Service selects its replicas by %s. Remove it.", kube.NameLabel)}
	}
	return nil
}

func checkClientPods(block *schema.Values) (diags hcl.Diagnostics) {
	for _, a := range []argument{podNamespace, podLabels, podAnnotations, serviceAccount, sidecar} {
		if a.IsSet(block) && from.Get(block) != inPods {
			diags = append(diags, block.Errorf(a, "The clients have no pods", `Set from = "pods", or remove %s.`, a.Name()))
		}
	}
	return diags
}
