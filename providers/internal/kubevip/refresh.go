package kubevip

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"vlab/internal/phrase"
	"vlab/plan"
	"vlab/providers/internal/images"
	"vlab/providers/internal/kube"
	"vlab/providers/internal/lab"
)

// loaded stands for the image's copies on the nodes in a [plan.Drift].
const loaded = "loaded"

// Refresh implements [plan.Provider].
func (p Provider) Refresh(ctx context.Context, r *plan.Resource, state *plan.Lab) (plan.Drift, error) {
	in, vip := home(r, state), lab.KubeVIP{Resource: r}
	client, err := kube.New(p.Host.Kubeconfig(in))
	if err != nil {
		return plan.Drift{}, err
	}
	img := images.Image{Source: lab.ImageSource.Get(r.Computed), Content: lab.Content.Get(r.Computed)}
	var (
		edit               string
		lacking, misplaced []string
	)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		if vip.ControlPlane() {
			edit, misplaced, err = p.inspectStatic(ctx, in, vip)
		} else if edit, err = findEdit(ctx, client, img.Tag()); err == nil {
			misplaced, err = mislabelled(ctx, client, in, vip)
		}
		return err
	})
	group.Go(func() (err error) {
		lacking, err = p.Host.Images.Lacking(ctx, img, in.Containers(in.Nodes()))
		return err
	})
	switch err := group.Wait(); {
	case err != nil:
		return plan.Drift{}, fmt.Errorf("cannot read from %s: %w", in.Addr, err)
	case r.Status != plan.Ready:
		return plan.Drift{}, nil // vlab itself left it so
	case edit != "":
		return plan.Drift{Mend: plan.Update, Reason: "its " + edit + " outside vlab"}, nil
	case len(lacking) > 0:
		return plan.Drift{Mend: plan.Update, Only: []string{loaded}, Reason: fmt.Sprintf("its image is missing on %q", in.Node(lacking[0]))}, nil
	case len(misplaced) > 0:
		what := "node label"
		if vip.ControlPlane() {
			what = "static pod"
		}
		reason := "its " + what + " is out of place on " + phrase.And(phrase.Quoted(misplaced))
		return plan.Drift{Mend: plan.Update, Only: []string{lab.VIPNodes.Name()}, Reason: reason}, nil
	default:
		return plan.Drift{}, nil
	}
}

func mislabelled(ctx context.Context, client *kube.Client, in lab.Cluster, vip lab.KubeVIP) ([]string, error) {
	nodes, err := client.Nodes(ctx)
	return slices.DeleteFunc(in.Nodes(), func(name string) bool {
		node := nodes[in.Container(name)]
		return (node != nil && node.Labels[lab.VIPNodeLabel] == "true") == slices.Contains(vip.Nodes(), name)
	}), err
}

// findEdit names the first of kube-vip's objects that is not as vlab made it, and what happened.
func findEdit(ctx context.Context, client *kube.Client, image string) (string, error) {
	var get metav1.GetOptions
	set, setErr := client.Apps.DaemonSets(lab.VIPNamespace).Get(ctx, lab.VIPName, get)
	liveRole, roleErr := client.RBAC.ClusterRoles().Get(ctx, lab.VIPName, get)
	liveBinding, bindingErr := client.RBAC.ClusterRoleBindings().Get(ctx, lab.VIPName, get)
	_, accountErr := client.Core.ServiceAccounts(lab.VIPNamespace).Get(ctx, lab.VIPName, get)
	for _, object := range []struct {
		kind   string
		err    error
		intact func() bool
	}{
		// vlab never updates the DaemonSet, and every change to its spec counts its generation up.
		{"DaemonSet", setErr, func() bool {
			return set.Generation == 1 && kube.Applied(set) && set.Spec.Template.Spec.Containers[0].Image == image
		}},
		{"ClusterRole", roleErr, func() bool { return same(liveRole.Rules, role().Rules) }},
		{"ClusterRoleBinding", bindingErr, func() bool { return same(liveBinding.Subjects, binding().Subjects) }},
		{"ServiceAccount", accountErr, func() bool { return true }},
	} {
		switch {
		case kube.Missing(object.err):
			return object.kind + " was deleted", nil
		case object.err != nil:
			return "", object.err
		case !object.intact():
			return object.kind + " was edited", nil
		}
	}
	return "", nil
}

// same compares part of a live object with its apply configuration, which has the same JSON.
func same[Live, Config any](live Live, config Config) bool {
	var want Live
	data, err := json.Marshal(config)
	return err == nil && json.Unmarshal(data, &want) == nil && equality.Semantic.DeepEqual(live, want)
}
