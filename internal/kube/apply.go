package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"vlab/internal/wait"
)

// Bundle is objects that are applied, compared and removed together.
type Bundle struct {
	Documents
	// Owner is a label's value, by which [Client.Release] finds them again.
	Owner string
	// Namespace is for those that need one and name none.
	Namespace string
	// Yield is asked about an object that another owner has. If it says so, the object stays as it is.
	Yield func(d Document, owner string) (bool, error)
}

// Guard performs a write that changes, makes or removes objects. It gets them as they are before.
type Guard func(ctx context.Context, objects []Live, write func() error) error

// rank puts each object after those that it may need, and webhooks after all that they could block.
func rank(object *unstructured.Unstructured) int {
	ranks := [][]string{
		{"Namespace", "CustomResourceDefinition"},
		{"PriorityClass", "StorageClass", "RuntimeClass", "ResourceQuota", "LimitRange", "ServiceAccount"},
		{"Secret", "ConfigMap"}, // a token whose account is missing is deleted at once
		{"ClusterRole", "Role", "PersistentVolume", "PersistentVolumeClaim"},
		{"ClusterRoleBinding", "RoleBinding", "Service", "NetworkPolicy"},
		{"DaemonSet", "Deployment", "StatefulSet", "ReplicaSet", "ReplicationController", "Job", "CronJob", "Pod"},
		nil, // all others
		{"APIService", "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"},
	}
	if i := slices.IndexFunc(ranks, func(kinds []string) bool { return Document{Unstructured: object}.Is(kinds...) }); i >= 0 {
		return i
	}
	return len(ranks) - 2
}

// InApplyOrder compares two objects by their kinds, as [Client.ApplyAll] orders them.
func InApplyOrder(a, b Document) int { return rank(a.Unstructured) - rank(b.Unstructured) }

// ApplyAll applies the objects server-side, and returns them as the cluster then has them.
func (c *Client) ApplyAll(ctx context.Context, b Bundle, guard Guard) ([]Live, error) {
	served, err := c.kinds(ctx)
	if err != nil {
		return nil, err
	}
	var applied []Live
	for _, d := range slices.SortedStableFunc(slices.Values(b.Documents), InApplyOrder) {
		var live Live
		err := wait.Poll(ctx, time.Minute, "the cluster to take it", func() (err error) {
			if _, ok := served[d.GroupVersionKind()]; !ok {
				if served, err = c.kinds(ctx); err != nil {
					return wait.Hopeless(err)
				}
			}
			live, err = c.put(ctx, served, b, d, guard)
			if err == nil || errors.Is(err, errNoKind) && b.defines(d) || notYet.MatchString(err.Error()) {
				return err
			}
			return wait.Hopeless(err)
		})
		if err != nil {
			return nil, d.Errorf("%w", err)
		}
		applied = append(applied, live)
	}
	return applied, nil
}

var (
	errNoKind = errors.New("the cluster has no such kind")
	// The API server has no codes for these, only words.
	notYet    = regexp.MustCompile(`failed calling webhook|serviceaccount "default" not found`)
	immutable = regexp.MustCompile(`immutable|may not change|cannot change|updates to statefulset spec`)
)

// defines reports whether the bundle has the definition of an object's kind.
func (b Bundle) defines(d Document) bool {
	return slices.ContainsFunc(b.Documents, func(crd Document) bool {
		return crd.Is("CustomResourceDefinition") && crd.defines() == d.GroupVersionKind().GroupKind()
	})
}

// place returns an object as it is sent, with its namespace and its owner.
func (b Bundle) place(served kinds, d Document) (Live, error) {
	kind := d.GroupVersionKind()
	resource, ok := served[kind]
	if !ok {
		return Live{}, fmt.Errorf("%w in %s. Check apiVersion and kind, or apply its CustomResourceDefinition first", errNoKind, d.GetAPIVersion())
	}
	d.Unstructured = d.DeepCopy()
	if d.SetNamespace(cmp.Or(d.GetNamespace(), b.Namespace)); !resource.Namespaced {
		d.SetNamespace("")
	}
	d.Label(ownerLabel, b.Owner)
	unstructured.RemoveNestedField(d.Object, "metadata", "annotations", createdAnnotation) // it may be a dump from another lab
	if d.Is("Job") {                                                                       // it stays, as the only record that it has run and how it ended
		unstructured.RemoveNestedField(d.Object, "spec", "ttlSecondsAfterFinished")
	}
	return Live{d.Unstructured, served.path(kind, d.GetNamespace(), d.GetName())}, nil
}

// put applies one object, whether it is missing, vlab's or someone else's.
func (c *Client) put(ctx context.Context, served kinds, b Bundle, d Document, guard Guard) (applied Live, err error) {
	wanted, err := b.place(served, d)
	if err != nil {
		return Live{}, err
	}
	live, err := c.Get(ctx, wanted.Path)
	if Missing(err) {
		live = wanted
	} else if err != nil {
		return Live{}, err
	}
	if other := live.Owner(); other != "" && other != b.Owner && Applied(live) {
		if yield, err := b.Yield(d, other); yield || err != nil {
			return live, err
		}
	}
	original, err := c.adopt(ctx, live, b.Owner)
	if err != nil {
		return Live{}, err
	}
	if original == nil {
		wanted.markCreated()
	}
	write := func() (err error) {
		applied, err = c.applyOrReplace(ctx, wanted, original)
		return err
	}
	if live.GetUID() != "" {
		preview, err := c.preview(ctx, wanted)
		if err == nil && !changes(live, preview, d) && !releases(live, preview) {
			return c.apply(ctx, wanted)
		}
		if err != nil && !apierrors.IsInvalid(err) {
			return Live{}, err
		}
		// The server would delete a field that has left the YAML, although it had a value before vlab.
		if original != nil && original.whole && Applied(live) && !fixed(err) && (err != nil || releases(live, preview)) {
			write = func() (err error) {
				if err = c.restore(ctx, original); err != nil {
					return err
				}
				applied, err = c.put(ctx, served, b, d, guard)
				return err
			}
		}
	}
	err = guard(ctx, []Live{live}, write)
	return applied, err
}

// applyOrReplace makes an object anew if it cannot change in place, unless data would go with it.
func (c *Client) applyOrReplace(ctx context.Context, wanted Live, from *original) (Live, error) {
	live, err := c.apply(ctx, wanted)
	if !fixed(err) || holdsData(wanted) {
		return live, err
	}
	if from != nil && !from.whole {
		return live, fmt.Errorf("%w. %s", err, noOriginal)
	}
	if err := c.removeAt(ctx, wanted.Path); err != nil {
		return live, err
	}
	if live, err = c.apply(ctx, wanted); err != nil && from != nil {
		err = errors.Join(err, c.restore(ctx, from))
	}
	return live, err
}

func fixed(err error) bool { return apierrors.IsInvalid(err) && immutable.MatchString(err.Error()) }

func holdsData(l Live) bool {
	return l.Is("CustomResourceDefinition", "PersistentVolume", "PersistentVolumeClaim", "Namespace", "Node")
}

func (c *Client) apply(ctx context.Context, l Live) (Live, error) {
	return send(ctx, c.applyRequest(l.Path), l)
}

// preview returns what apply would, and changes nothing.
func (c *Client) preview(ctx context.Context, l Live) (Live, error) {
	return send(ctx, c.applyRequest(l.Path).Param("dryRun", "All"), l)
}

func (c *Client) applyRequest(path string) *rest.Request {
	return c.request(http.MethodPatch, path).SetHeader("Content-Type", string(types.ApplyYAMLPatchType)).
		Param("fieldManager", manager).Param("force", "true")
}

// changes reports whether an apply, of which there is a preview, writes anything that the YAML says.
// That includes taking a field back from someone who edited it: pods may have seen the edit, or not.
func changes(live, preview Live, d Document) bool {
	return live.Fingerprint() != preview.Fingerprint() || Digest(live.GetLabels()) != Digest(preview.GetLabels()) ||
		Digest(annotationsOf(live, d)) != Digest(annotationsOf(preview, d)) ||
		live.Is("ConfigMap", "Secret") && live.applied().Fingerprint() != preview.applied().Fingerprint()
}

// Remake deletes an object that vlab applied, and applies it again.
func (c *Client) Remake(ctx context.Context, l Live) (Live, error) {
	if err := c.Remove(ctx, l); err != nil {
		return l, err
	}
	return c.apply(ctx, l.applied())
}

// Amend sets one field. If vlab applied the object, the next apply sets or removes the field as ever.
func (c *Client) Amend(ctx context.Context, l Live, value any, path ...string) (err error) {
	patch := Live{&unstructured.Unstructured{Object: map[string]any{}}, l.Path}
	if Applied(l) {
		patch = l.applied()
	}
	Document{Unstructured: patch.Unstructured}.Put(value, path...)
	if Applied(l) {
		_, err = c.apply(ctx, patch)
		return err
	}
	return c.merge(ctx, patch)
}

// FindEdit names the first object that applying the bundle again would change, and what has happened
// to it. Fields that the bundle does not set are left to others. Without an edit, it returns the objects.
func (c *Client) FindEdit(ctx context.Context, b Bundle) (edit string, objects []Live, err error) {
	served, err := c.kinds(ctx)
	if err != nil {
		return "", nil, err
	}
	for _, d := range b.Documents {
		wanted, err := b.place(served, d)
		if errors.Is(err, errNoKind) {
			return d.String() + " was deleted", nil, nil
		}
		live, err := c.Get(ctx, wanted.Path)
		if Missing(err) || err == nil && live.GetDeletionTimestamp() != nil {
			return d.String() + " was deleted", nil, nil
		} else if err != nil {
			return "", nil, err
		}
		preview, err := c.preview(ctx, wanted)
		if apierrors.IsInvalid(err) {
			return d.String() + " was edited", nil, nil
		} else if err != nil {
			return "", nil, d.Errorf("%w", err)
		}
		if changes(live, preview, d) {
			return d.String() + " was edited", nil, nil
		}
		objects = append(objects, live)
	}
	return "", objects, nil
}

// annotationsOf returns those that the document sets. Controllers may write others at any moment.
func annotationsOf(l Live, d Document) map[string]string {
	own, all := d.GetAnnotations(), l.GetAnnotations()
	delete(own, createdAnnotation)
	for key := range own {
		own[key] = all[key]
	}
	return own
}
