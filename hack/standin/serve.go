//go:build linux

package main

import (
	"context"
	"log/slog"
	"net/netip"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
)

const statusRetryPeriod = time.Second

// serve is the holder's job: until ctx ends, it keeps the addresses and statuses in step with the Services.
func serve(ctx context.Context, api clients, node string, vips *announcer) {
	changed := make(chan struct{}, 1)
	notify := func() {
		select {
		case changed <- struct{}{}:
		default:
		}
	}
	services := mirror(ctx, api.serviceWatch, "services", &corev1.Service{}, notify)
	endpointSlices := mirror(ctx, api.sliceWatch, "endpointslices", &discoveryv1.EndpointSlice{}, notify)

	for {
		select {
		case <-ctx.Done():
			return
		case <-changed:
		}

		claims := claimsOf(node, services(), endpointSlices())
		var addresses []netip.Addr
		for _, c := range claims {
			addresses = append(addresses, c.addresses...)
		}
		vips.hold(addresses)

		for _, c := range claims {
			service, stale := c.withStatus()
			if !stale {
				continue
			}
			if _, err := api.services.Services(service.Namespace).UpdateStatus(ctx, service, metav1.UpdateOptions{}); err != nil {
				slog.Error("cannot set the status", "service", cache.MetaObjectToName(service), "err", err)
				time.AfterFunc(statusRetryPeriod, notify)
			}
		}
	}
}

// mirror watches a resource in all namespaces and returns a function that lists it from memory.
// client-go logs and retries the watch's errors.
func mirror[T runtime.Object](ctx context.Context, client rest.Interface, resource string, kind T, notify func()) func() []T {
	store, controller := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(client, resource, metav1.NamespaceAll, fields.Everything()),
		ObjectType:    kind,
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc:    func(any) { notify() },
			UpdateFunc: func(_, _ any) { notify() },
			DeleteFunc: func(any) { notify() },
		},
	})
	go controller.RunWithContext(ctx)

	return func() []T {
		var objects []T
		for _, object := range store.List() {
			objects = append(objects, object.(T))
		}
		return objects
	}
}
