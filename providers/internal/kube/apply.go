package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"vlab/providers/internal/wait"
)

// ownerLabel says which resource an object was applied for.
const ownerLabel = "vlab/owner"

// Bundle is objects that are applied, compared and removed together.
type Bundle struct {
	Documents
	// Owner is a label's value, by which [Client.Owned] finds them again.
	Owner string
	// Namespace is for those that need one and name none.
	Namespace string
}

// rank puts each object after those that it may need, and webhooks after all that they could block.
func rank(object *unstructured.Unstructured) int {
	ranks := [][]string{
		{"Namespace", "CustomResourceDefinition"},
		{"PriorityClass", "StorageClass", "RuntimeClass", "ResourceQuota", "LimitRange", "ServiceAccount", "Secret", "ConfigMap"},
		{"ClusterRole", "Role", "PersistentVolume", "PersistentVolumeClaim"},
		{"ClusterRoleBinding", "RoleBinding", "Service", "NetworkPolicy"},
		{"DaemonSet", "Deployment", "StatefulSet", "ReplicaSet", "Job", "CronJob", "Pod"},
		nil, // all others
		{"APIService", "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"},
	}
	if i := slices.IndexFunc(ranks, func(kinds []string) bool { return Document{Unstructured: object}.Is(kinds...) }); i >= 0 {
		return i
	}
	return len(ranks) - 2
}

// ApplyAll applies the objects server-side, and returns them as the cluster then has them.
func (c *Client) ApplyAll(ctx context.Context, b Bundle) ([]Live, error) {
	served, err := c.kinds(ctx)
	if err != nil {
		return nil, err
	}
	var applied []Live
	for _, d := range slices.SortedStableFunc(slices.Values(b.Documents), func(a, b Document) int { return rank(a.Unstructured) - rank(b.Unstructured) }) {
		var live Live
		err := wait.Poll(ctx, time.Minute, "the cluster to take it", func() (err error) {
			if _, ok := served[d.GroupVersionKind()]; !ok {
				if served, err = c.kinds(ctx); err != nil {
					return wait.Hopeless(err)
				}
			}
			live, err = c.applyOrReplace(ctx, served, b, d)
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
		kind, _, _ := unstructured.NestedString(crd.Object, "spec", "names", "kind")
		return crd.Is("CustomResourceDefinition") && kind == d.GetKind() && strings.HasSuffix(crd.GetName(), "."+d.GroupVersionKind().Group)
	})
}

// applyOrReplace makes an object anew if it cannot change in place, unless data would go with it.
func (c *Client) applyOrReplace(ctx context.Context, served kinds, b Bundle, d Document) (Live, error) {
	live, err := c.apply(ctx, served, b, d, false)
	if !fixed(err) || d.Is("CustomResourceDefinition", "PersistentVolume", "PersistentVolumeClaim") {
		return live, err
	}
	if live, err = c.Get(ctx, live.Path); err == nil {
		err = c.Remove(ctx, live)
	}
	if err != nil {
		return live, err
	}
	return c.apply(ctx, served, b, d, false)
}

func fixed(err error) bool { return apierrors.IsInvalid(err) && immutable.MatchString(err.Error()) }

func (c *Client) apply(ctx context.Context, served kinds, b Bundle, d Document, dryRun bool) (Live, error) {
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
	body, err := d.MarshalJSON()
	if err != nil {
		return Live{}, err
	}
	path := served.path(kind, d.GetNamespace(), d.GetName())
	request := c.request(http.MethodPatch, path).SetHeader("Content-Type", string(types.ApplyYAMLPatchType)).
		Param("fieldManager", manager).Param("force", "true").Body(body)
	if dryRun {
		request.Param("dryRun", "All")
	}
	return answer(ctx, request, path)
}

// FindEdit names the first object that applying the bundle again would change, and what has happened
// to it. Fields that the bundle does not set are left to others.
func (c *Client) FindEdit(ctx context.Context, b Bundle) (string, error) {
	served, err := c.kinds(ctx)
	if err != nil {
		return "", err
	}
	for _, d := range b.Documents {
		if _, ok := served[d.GroupVersionKind()]; !ok {
			return d.String() + " was deleted", nil
		}
		live, err := c.Get(ctx, served.path(d.GroupVersionKind(), cmp.Or(d.GetNamespace(), b.Namespace), d.GetName()))
		if Missing(err) || err == nil && live.GetDeletionTimestamp() != nil {
			return d.String() + " was deleted", nil
		} else if err != nil {
			return "", err
		}
		wanted, err := c.apply(ctx, served, b, d, true)
		if apierrors.IsInvalid(err) {
			return d.String() + " was edited", nil
		} else if err != nil {
			return "", d.Errorf("%w", err)
		}
		if live.Fingerprint() != wanted.Fingerprint() || Digest(live.GetLabels()) != Digest(wanted.GetLabels()) ||
			Digest(annotationsOf(live, d)) != Digest(annotationsOf(wanted, d)) {
			return d.String() + " was edited", nil
		}
	}
	return "", nil
}

// annotationsOf returns those that the document sets. Controllers may write others at any moment.
func annotationsOf(l Live, d Document) map[string]string {
	own, all := d.GetAnnotations(), l.GetAnnotations()
	for key := range own {
		own[key] = all[key]
	}
	return own
}
