package kubevip

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"vlab/internal/balancer"
	"vlab/internal/balancer/kubevip"
	"vlab/internal/cluster"
	"vlab/internal/images"
	"vlab/internal/kube"
	"vlab/plan"
	"vlab/providers/internal/attr"
	"vlab/providers/internal/rollout"
)

// install starts kube-vip on the holder alone, with no old pod left. The move adds the others.
func (p Provider) install(ctx context.Context, task *plan.Task, conn *cluster.Conn, newCluster bool) (err error) {
	if err := setAddresses(task.Resource, task.Lab); err != nil {
		return err
	}
	vip, img := resourceOf(task.Resource), imageOf(task.Resource, task.Lab)
	if img.Content = cmp.Or(img.Content, attr.Content.Get(vip.Computed)); img.Content == "" {
		if img, err = p.Host.Images.Resolve(ctx, img); err != nil {
			return err
		}
	}
	attr.Content.Set(vip.Computed, img.Content)
	in, err := p.forInstall(task, img)
	if err != nil {
		return err
	}
	// Objects are always made anew, since an update would keep what others have added to them.
	roll, err := rollout.Begin(ctx, p.Host, conn, task)
	if err != nil {
		return err
	}
	if !newCluster { // the search for leftovers lists every kind of object
		if err := p.uninstall(ctx, conn, roll, resourceOf(task.Lab.Get(vip.Addr))); err != nil {
			return err
		}
	}
	bundle, err := in.bundle(roll)
	if err != nil {
		return err
	}
	applied, err := in.apply(ctx, conn.Client, roll, bundle)
	if err != nil {
		return err
	}
	if staticPod.Set(vip.Computed, ""); vip.Static {
		text, err := template(in.staticPod())
		if err != nil {
			return err
		}
		staticPod.Set(vip.Computed, digest(text))
		if err := p.writeTemplate(ctx, conn.Cluster, text); err != nil {
			return err
		}
	}
	task.Doing("waiting for kube-vip to start")
	if err := kubevip.NewMover(conn, vip.Install, kube.Name{}).Seat(ctx); err != nil {
		return err
	}
	hooks, err := roll.RunHooks(ctx, in.postInstall, bundle)
	if err != nil {
		return err
	}
	// Controllers have had their say by now, as on a role that aggregates others.
	fingerprints := map[string]string{}
	for _, object := range slices.Concat(applied, slices.DeleteFunc(hooks, hasRun)) {
		if object, err = conn.Client.Get(ctx, object.Path); err != nil {
			return err
		}
		fingerprints[object.Path] = object.GetKind() + " " + images.Short(object.Fingerprint())
	}
	objects.Set(vip.Computed, fingerprints)
	return nil
}

// forInstall returns the install with real values where a plan has stand-ins for a chart's random ones.
func (p Provider) forInstall(task *plan.Task, img images.Image) (*install, error) {
	given, err := p.read(task.Resource, task.Lab)
	if err != nil {
		return nil, err
	}
	if given.Random {
		if given.Rendering, err = given.chart.RenderForInstall(attr.KubeVersion(task.Resource, task.Lab), rand.Text()); err != nil {
			return nil, err
		}
		given.Objects.AddSecrets(p.Host.Redactor)
	}
	return given.fitted(resourceIn(task.Resource, task.Lab), img)
}

func (in *install) bundle(roll *rollout.Rollout) (kube.Bundle, error) {
	docs, err := in.objects()
	return kube.Bundle{
		Documents: docs, Owner: attr.KubeVIPOwner, Namespace: in.namespace(),
		Yield: func(d kube.Document, owner string) (bool, error) {
			other := roll.Keeper(owner)
			if other != nil && !rollout.GrantsAccess(d) {
				return false, rollout.SharedError(other)
			}
			return other != nil, nil
		},
	}, err
}

// apply returns the objects as the cluster then has them. No node has the label for the DaemonSet yet.
func (in *install) apply(ctx context.Context, client *kube.Client, roll *rollout.Rollout, bundle kube.Bundle) ([]kube.Live, error) {
	if err := in.makeNamespaces(ctx, client); err != nil {
		return nil, err
	}
	if _, err := roll.Prepare(ctx, in.namespace(), in.crds); err != nil {
		return nil, err
	}
	hooks, err := roll.RunHooks(ctx, in.preInstall, bundle)
	if err != nil {
		return nil, err
	}
	applied, err := roll.Apply(ctx, bundle)
	if err != nil {
		return nil, err
	}
	return append(slices.DeleteFunc(hooks, hasRun), applied...), roll.AwaitUsers(ctx, applied)
}

// hasRun reports whether a hook has done its work, so that nothing depends on it any more.
func hasRun(hook kube.Live) bool { return hook.Is("Job", "Pod") }

// makeNamespaces makes those that are missing. They stay when kube-vip goes, for other blocks may have objects there by then.
func (in *install) makeNamespaces(ctx context.Context, client *kube.Client) error {
	for _, name := range slices.Compact(slices.Sorted(slices.Values(in.namespaces))) {
		wanted := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: in.namespaceLabels[name]}}
		if _, err := client.Core.Namespaces().Create(ctx, wanted, metav1.CreateOptions{}); err != nil && !apierrors.IsAlreadyExists(err) {
			return fmt.Errorf("cannot make kube-vip's namespace: %w", err)
		}
	}
	return nil
}

// remove is the step that takes kube-vip out of the lab.
func (p Provider) remove(ctx context.Context, task *plan.Task, conn *cluster.Conn) error {
	roll, err := rollout.Begin(ctx, p.Host, conn, task)
	if err != nil {
		return err
	}
	if err := p.uninstall(ctx, conn, roll, resourceOf(task.Resource)); err != nil {
		return err
	}
	return roll.AwaitRemoval(ctx)
}

// uninstall removes whatever there is of kube-vip.
func (p Provider) uninstall(ctx context.Context, conn *cluster.Conn, roll *rollout.Rollout, vip resource) error {
	// The pods need their role to release the Lease, so they go first.
	if err := kubevip.NewMover(conn, vip.Install, kube.Name{}).Clear(ctx); err != nil {
		return err
	}
	addresses := slices.DeleteFunc(slices.Compact(slices.Concat(vip.Addresses, apiAddresses(vip.Resource))), func(a netip.Addr) bool { return !a.IsValid() })
	if err := balancer.RemoveAddresses(ctx, conn, addresses); err != nil {
		return err
	}
	if vip.Static {
		if err := p.removeTemplate(ctx, conn.Cluster); err != nil {
			return err
		}
	}
	return errors.Join(deleteCopies(ctx, conn.Client, vip), roll.Release(ctx, nil), vip.DeleteLeases(ctx, conn))
}

// deleteCopies removes the copies that someone has put in the place of kube-vip's objects. Any other
// object there may be one that was given back.
func deleteCopies(ctx context.Context, client *kube.Client, vip resource) error {
	var copies []kube.Live
	for _, path := range slices.Sorted(maps.Keys(objects.Get(vip.Computed))) {
		object, err := client.Get(ctx, path)
		if kube.Missing(err) {
			continue
		} else if err != nil {
			return err
		}
		runs, _, _ := unstructured.NestedString(object.Object, "spec", "template", "metadata", "labels", kube.NameLabel)
		if !kube.Applied(object) && (object.Owner() == attr.KubeVIPOwner || runs == vip.App.Name) {
			copies = append(copies, object)
		}
	}
	return client.Remove(ctx, copies...)
}
