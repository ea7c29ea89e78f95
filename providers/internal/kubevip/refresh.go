package kubevip

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"vlab/internal/balancer/kubevip"
	"vlab/internal/cluster"
	"vlab/internal/images"
	"vlab/internal/kube"
	"vlab/internal/phrase"
	"vlab/plan"
	"vlab/providers/internal/attr"
)

// loaded stands for the image's copies on the nodes in a [plan.Drift].
const loaded = "loaded"

// Refresh implements [plan.Provider].
func (p Provider) Refresh(ctx context.Context, r *plan.Resource, state *plan.Lab) (plan.Drift, error) {
	in, vip := attr.HomeOf(r, state), resourceOf(r)
	client, err := kube.New(p.Host.Kubeconfig(in))
	if err != nil {
		return plan.Drift{}, err
	}
	img := images.Image{Source: attr.ImageSource.Get(r.Computed), Content: attr.Content.Get(r.Computed)}
	var (
		edit               string
		lacking, misplaced []string
	)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		if edit, err = findEdit(ctx, client, vip); edit != "" || err != nil {
			return err
		}
		if vip.Static {
			edit, misplaced, err = p.inspectStatic(ctx, in, vip)
		} else {
			misplaced, err = mislabelled(ctx, client, in, vip)
		}
		return err
	})
	group.Go(func() (err error) {
		lacking, err = p.Host.Images.Lacking(ctx, img, in.ID, in.Containers(in.Nodes()))
		return err
	})
	switch err := group.Wait(); {
	case err != nil:
		return plan.Drift{}, fmt.Errorf("cannot read from %s: %w", in.Addr, err)
	case r.Status != plan.Ready:
		return plan.Drift{}, nil // vlab itself left it so
	case edit != "":
		return plan.Drift{Repair: plan.Update, Reason: "its " + edit + " outside vlab"}, nil
	case len(lacking) > 0:
		return plan.Drift{Repair: plan.Update, Only: []string{loaded}, Reason: fmt.Sprintf("its image is missing on %q", in.Node(lacking[0]))}, nil
	case len(misplaced) > 0:
		what := "node label"
		if vip.Static {
			what = "static pod"
		}
		reason := "its " + what + " is out of place on " + phrase.And(phrase.Quoted(misplaced))
		return plan.Drift{Repair: plan.Update, Only: []string{vipNodes.Name()}, Reason: reason}, nil
	default:
		return plan.Drift{}, nil
	}
}

func mislabelled(ctx context.Context, client *kube.Client, in cluster.Cluster, vip resource) ([]string, error) {
	nodes, err := client.Nodes(ctx)
	return slices.DeleteFunc(in.Nodes(), func(name string) bool {
		node := nodes[in.Container(name)]
		return (node != nil && node.Labels[kubevip.NodeLabel] == "true") == slices.Contains(vip.Nodes, name)
	}), err
}

// findEdit names the first of kube-vip's objects that is not as vlab made it, and what happened.
func findEdit(ctx context.Context, client *kube.Client, vip resource) (string, error) {
	stored := objects.Get(vip.Computed)
	for _, path := range slices.Sorted(maps.Keys(stored)) {
		kind, fingerprint, _ := strings.Cut(stored[path], " ")
		switch live, err := client.Get(ctx, path); {
		case kube.Missing(err):
			return kind + " was deleted", nil
		case err != nil:
			return "", err
		case images.Short(live.Fingerprint()) != fingerprint:
			return kind + " was edited", nil
		}
	}
	return "", nil
}
