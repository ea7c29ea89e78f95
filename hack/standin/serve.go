//go:build linux

package main

import (
	"context"
	"log/slog"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
)

// retryInterval is the pause after a failed watch or status update. kube-vip's watches do not back off either.
const retryInterval = time.Second

// followClaims calls act with this node's claims whenever they may have changed, or act has asked, until ctx ends.
func (m *manager) followClaims(ctx context.Context, act func([]claim) (again bool)) {
	changed := make(chan struct{}, 1)
	notify := func() {
		select {
		case changed <- struct{}{}:
		default:
		}
	}
	services := mirror(ctx, m.api.serviceWatch, "services", &corev1.Service{}, notify)
	endpointSlices := mirror(ctx, m.api.sliceWatch, "endpointslices", &discoveryv1.EndpointSlice{}, notify)

	for {
		select {
		case <-ctx.Done():
			return
		case <-changed:
		}
		claims := claimsOf(m.cfg.node, services(), endpointSlices())
		m.vips.sabotageEndpoints(claims, endpointSlices())
		if act(claims) {
			time.AfterFunc(retryInterval, notify)
		}
	}
}

// setStatus reports whether the Service's status now has the claim's addresses.
func (m *manager) setStatus(ctx context.Context, c claim) bool {
	service, stale := c.withStatus()
	if !stale {
		return true
	}
	_, err := m.api.services.Services(service.Namespace).UpdateStatus(ctx, service, metav1.UpdateOptions{})
	if err != nil {
		slog.Error("cannot set the status", "service", cache.MetaObjectToName(service), "err", err)
	}
	return err == nil
}

// mirror watches a resource in all namespaces and returns a function that lists it from memory.
// client-go logs and retries the watch's errors.
func mirror[T runtime.Object](ctx context.Context, client rest.Interface, resource string, kind T, notify func()) func() []T {
	store := cache.NewUndeltaStore(func([]any) { notify() }, cache.MetaNamespaceKeyFunc)
	source := cache.NewListWatchFromClient(client, resource, metav1.NamespaceAll, fields.Everything())
	options := cache.ReflectorOptions{Name: resource, Backoff: &wait.Backoff{Duration: retryInterval}}
	go cache.NewReflectorWithOptions(source, kind, store, options).RunWithContext(ctx)

	return func() []T {
		var objects []T
		for _, object := range store.List() {
			objects = append(objects, object.(T))
		}
		return objects
	}
}
