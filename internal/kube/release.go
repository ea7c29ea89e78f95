package kube

import (
	"context"
	"fmt"
	"net/http"
	"path"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

// Release ends an owner's hold on all its objects but those to keep. What it adopted is given back,
// and what it created is deleted. A namespace with objects to keep only loses its fields.
func (c *Client) Release(ctx context.Context, owner string, keep []Live, guard Guard) error {
	kept := func(l Live) bool {
		return slices.ContainsFunc(keep, func(k Live) bool { return k.GetUID() == l.GetUID() || k.key() == l.key() })
	}
	// An original may have no object, if vlab was killed while it made that anew.
	adopted, err := c.originals(ctx, owner)
	if err != nil {
		return err
	}
	adopted = slices.DeleteFunc(adopted, func(o *original) bool { return kept(o.Live) })
	owned, err := c.owned(ctx, owner)
	if err != nil {
		return err
	}
	var created []Live
	for _, live := range owned {
		if kept(live) || slices.ContainsFunc(adopted, func(o *original) bool { return o.key() == live.key() }) {
			continue
		}
		switch o, err := c.originalOf(ctx, live); {
		case err != nil:
			return err
		case o != nil:
			adopted = append(adopted, o)
		case live.Is("Namespace") && slices.ContainsFunc(keep, func(k Live) bool { return k.GetNamespace() == live.GetName() }):
			bare := live.named(owner)
			bare.markCreated()
			if _, err := c.apply(ctx, bare); err != nil {
				return err
			}
		default:
			created = append(created, live)
		}
	}
	slices.SortStableFunc(adopted, func(a, b *original) int { return rank(b.Unstructured) - rank(a.Unstructured) })
	for _, o := range adopted {
		if err := c.giveBack(ctx, o, guard); err != nil {
			return fmt.Errorf("cannot give %s back: %w", o, err)
		}
	}
	return guard(ctx, created, func() error { return c.Remove(ctx, created...) })
}

// named returns the object with only its name and its owner.
func (l Live) named(owner string) Live {
	bare := l.only(fieldpath.NewSet())
	bare.SetLabels(map[string]string{ownerLabel: owner})
	return bare
}

func (c *Client) giveBack(ctx context.Context, o *original, guard Guard) error {
	live, err := c.Get(ctx, o.Path)
	if Missing(err) {
		live = o.Live
	} else if err != nil {
		return err
	}
	if err := guard(ctx, []Live{live}, func() error { return c.restore(ctx, o) }); err != nil {
		return err
	}
	return c.forget(ctx, o)
}

// restore gives the fields that vlab has set their earlier values, or removes them if they had none.
// What others have changed meanwhile stays. It can be repeated from any point.
func (c *Client) restore(ctx context.Context, o *original) error {
	live, err := c.Get(ctx, o.Path)
	switch {
	case Missing(err):
		return c.recreate(ctx, o)
	case err != nil || !Applied(live):
		return err
	case live.GetUID() != o.GetUID() && !holdsData(live):
		return c.recreate(ctx, o)
	}
	earlier := o.only(fieldsOf(live.applyEntry()))
	Document{Unstructured: earlier.Unstructured}.Label(ownerLabel, live.Owner()) // until the end, so that it is found again
	switch live, err = c.apply(ctx, earlier); {
	case apierrors.IsInvalid(err) && !o.whole:
		return fmt.Errorf("%w. %s", err, noOriginal)
	case fixed(err) && !holdsData(o.Live):
		return c.recreate(ctx, o)
	case err != nil:
		return err
	}
	return c.disown(ctx, live, o)
}

// disown takes vlab's label and its claim to fields off an object, and returns those to their managers.
func (c *Client) disown(ctx context.Context, live Live, o *original) error {
	managers := o.GetManagedFields()
	for _, entry := range live.GetManagedFields() {
		if !isApply(entry) && !slices.ContainsFunc(managers, func(m metav1.ManagedFieldsEntry) bool {
			return m.Manager == entry.Manager && m.Operation == entry.Operation && m.Subresource == entry.Subresource
		}) {
			managers = append(managers, entry)
		}
	}
	if len(managers) == 0 {
		managers = []metav1.ManagedFieldsEntry{{}} // the server takes an empty list for no change
	}
	metadata := map[string]any{"labels": map[string]*string{ownerLabel: nil}, "managedFields": managers}
	return c.merge(ctx, Live{&unstructured.Unstructured{Object: map[string]any{"metadata": metadata}}, live.Path})
}

// recreate puts the original in the place of whatever is there, unless its namespace or its kind is gone.
func (c *Client) recreate(ctx context.Context, o *original) error {
	if !o.whole {
		return nil
	}
	if err := c.removeAt(ctx, o.Path); err != nil {
		return err
	}
	object := Live{o.DeepCopy(), o.Path}
	for _, field := range []string{"uid", "resourceVersion", "managedFields"} {
		unstructured.RemoveNestedField(object.Object, "metadata", field)
	}
	request := c.request(http.MethodPost, path.Dir(o.Path)).SetHeader("Content-Type", "application/json")
	_, err := send(ctx, request.Param("fieldManager", caretaker), object)
	// A controller may have been quicker.
	if Missing(err) || apierrors.IsAlreadyExists(err) || apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
		return nil
	}
	return err
}
