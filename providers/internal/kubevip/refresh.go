package kubevip

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"vlab/plan"
	"vlab/providers/internal/kube"
	"vlab/providers/internal/lab"
)

// Refresh implements [plan.Provider].
func (p Provider) Refresh(ctx context.Context, r *plan.Resource, state *plan.Lab) (plan.Drift, error) {
	in := home(r, state)
	client, err := kube.New(p.Host.Kubeconfig(in))
	if err == nil {
		_, err = client.Apps.DaemonSets(lab.VIPNamespace).Get(ctx, lab.VIPName, metav1.GetOptions{})
	}
	switch {
	case kube.Missing(err):
		return plan.Drift{Mend: plan.Update, Reason: "its DaemonSet was deleted outside vlab"}, nil
	case err != nil:
		return plan.Drift{}, fmt.Errorf("cannot reach %s: %w. If it does not come back, vlab destroy still works", in.Addr, err)
	default:
		return plan.Drift{}, nil
	}
}
