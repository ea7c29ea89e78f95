package kube

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"

	"vlab/internal/wait"
)

// Live is an object of any kind as the cluster has it.
type Live struct {
	*unstructured.Unstructured
	// Path is its place in the API.
	Path string
}

// Is is [Document.Is].
func (l Live) Is(kinds ...string) bool { return Document{Unstructured: l.Unstructured}.Is(kinds...) }

// String names the object for people: "Deployment web".
func (l Live) String() string { return l.GetKind() + " " + l.GetName() }

// key is the same for all versions of an object, and for one that is made in its place.
func (l Live) key() string { return Document{Unstructured: l.Unstructured}.Key("") }

// Fingerprint changes when the object is edited or made anew, but not with its status or metadata.
func (l Live) Fingerprint() string {
	content := l.DeepCopy().Object
	delete(content, "status")
	content["metadata"] = l.GetUID()
	return Digest(content)
}

// Get returns the object at a path. See [Missing].
func (c *Client) Get(ctx context.Context, path string) (Live, error) {
	return answer(ctx, c.request(http.MethodGet, path), path)
}

func (c *Client) request(verb, path string) *rest.Request {
	return c.Core.RESTClient().Verb(verb).AbsPath(path).SetHeader("Accept", "application/json")
}

func answer(ctx context.Context, request *rest.Request, path string) (Live, error) {
	live, result := Live{&unstructured.Unstructured{}, path}, request.Do(ctx)
	data, err := result.Raw()
	if err != nil {
		return live, result.Error() // with the server's own words
	}
	return live, live.UnmarshalJSON(data)
}

func send(ctx context.Context, request *rest.Request, l Live) (Live, error) {
	body, err := json.Marshal(l.Object)
	if err != nil {
		return l, err
	}
	return answer(ctx, request.Body(body), l.Path)
}

// merge sends a JSON merge patch, which makes nothing vlab's own.
func (c *Client) merge(ctx context.Context, patch Live) error {
	request := c.request(http.MethodPatch, patch.Path).SetHeader("Content-Type", string(types.MergePatchType))
	_, err := send(ctx, request.Param("fieldManager", caretaker), patch)
	return err
}

// kinds is what a cluster serves.
type kinds map[schema.GroupVersionKind]metav1.APIResource

func (c *Client) kinds(ctx context.Context) (kinds, error) {
	_, lists, err := discovery.NewDiscoveryClient(c.Core.RESTClient()).ServerGroupsAndResourcesWithContext(ctx)
	// An extension's API is down for as long as its pods are, and they may be among the objects.
	if err != nil && !discovery.IsGroupDiscoveryFailedError(err) {
		return nil, err
	}
	served := kinds{}
	for _, list := range lists {
		for _, resource := range list.APIResources {
			if !strings.Contains(resource.Name, "/") {
				served[schema.FromAPIVersionAndKind(list.GroupVersion, resource.Kind)] = resource
			}
		}
	}
	return served, nil
}

// path returns the place of an object, or without a namespace and a name that of all of its kind.
func (k kinds) path(kind schema.GroupVersionKind, namespace, name string) string {
	root := "/apis"
	if kind.Group == "" {
		root = "/api"
	}
	scope := ""
	if k[kind].Namespaced && namespace != "" {
		scope = "namespaces/" + namespace
	}
	return path.Join(root, kind.Group, kind.Version, scope, k[kind].Name, name)
}

// owned returns the objects that were applied for an owner. Asking the cluster, and not the state,
// also finds those of an apply that was killed.
func (c *Client) owned(ctx context.Context, owner string) ([]Live, error) {
	served, err := c.kinds(ctx)
	if err != nil {
		return nil, err
	}
	var mu sync.Mutex
	owned := map[types.UID]Live{} // several versions may serve one object
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(8)
	for kind, resource := range served {
		if !slices.Contains(resource.Verbs, "list") || !slices.Contains(resource.Verbs, "patch") {
			continue
		}
		group.Go(func() error {
			list, err := answer(ctx, c.request(http.MethodGet, served.path(kind, "", "")).Param("labelSelector", ownerLabel+"="+owner), "")
			if Missing(err) {
				return nil
			} else if err != nil {
				return fmt.Errorf("cannot list %s: %w", resource.Name, err)
			}
			items, _ := list.Object["items"].([]any)
			mu.Lock()
			defer mu.Unlock()
			for _, item := range items {
				fields, _ := item.(map[string]any)
				// Controllers copy labels, as from a Service to its endpoints.
				if object := (&unstructured.Unstructured{Object: fields}); Applied(object) {
					object.SetGroupVersionKind(kind)
					owned[object.GetUID()] = Live{object, served.path(kind, object.GetNamespace(), object.GetName())}
				}
			}
			return nil
		})
	}
	err = group.Wait()
	var all []Live
	for _, live := range owned {
		all = append(all, live)
	}
	return all, err
}

// Remove deletes objects in the reverse of the order in which they are applied, and waits until they
// are gone. The cluster's own namespaces stay.
func (c *Client) Remove(ctx context.Context, objects ...Live) error {
	objects = slices.DeleteFunc(slices.Clone(objects), func(l Live) bool {
		return l.GetKind() == "Namespace" && slices.Contains([]string{"default", "kube-system", "kube-public", "kube-node-lease"}, l.GetName())
	})
	slices.SortFunc(objects, func(a, b Live) int {
		return cmp.Or(rank(b.Unstructured)-rank(a.Unstructured), cmp.Compare(a.Path, b.Path))
	})
	// A rank goes wholly before the next, so that a controller can still finalize its resources.
	for len(objects) > 0 {
		n := 0
		for ; n < len(objects) && rank(objects[n].Unstructured) == rank(objects[0].Unstructured); n++ {
			err := c.request(http.MethodDelete, objects[n].Path).Param("propagationPolicy", propagation(objects[n])).Do(ctx).Error()
			if err != nil && !Missing(err) {
				return fmt.Errorf("cannot delete %s %s: %w", objects[n].GetKind(), objects[n].GetName(), err)
			}
		}
		for _, l := range objects[:n] {
			if err := c.awaitGone(ctx, l); err != nil {
				return err
			}
		}
		objects = objects[n:]
	}
	return nil
}

// propagation has a workload's deletion wait for its pods, which would otherwise serve on.
func propagation(l Live) string {
	for _, field := range []string{"replicas", "numberReady", "active"} {
		if pods, _, _ := unstructured.NestedInt64(l.Object, "status", field); pods > 0 && l.Is(Controllers()...) {
			return string(metav1.DeletePropagationForeground)
		}
	}
	return string(metav1.DeletePropagationBackground)
}

// Controllers returns Kubernetes' own kinds that run pods.
func Controllers() []string {
	return []string{"Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "ReplicationController", "Job"}
}

func (c *Client) removeAt(ctx context.Context, path string) error {
	live, err := c.Get(ctx, path)
	if Missing(err) {
		return nil
	} else if err != nil {
		return err
	}
	return c.Remove(ctx, live)
}

func (c *Client) awaitGone(ctx context.Context, l Live) error {
	return wait.Poll(ctx, 3*time.Minute, l.GetKind()+" "+l.GetName()+" to go", func() error {
		switch now, err := c.Get(ctx, l.Path); {
		case Missing(err) || err == nil && now.GetUID() != l.GetUID():
			return nil
		case err != nil:
			return err
		case len(now.GetFinalizers()) > 0:
			return errors.New("it is held by the finalizer " + now.GetFinalizers()[0])
		default:
			return errors.New("it is still terminating")
		}
	})
}
