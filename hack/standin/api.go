//go:build linux

package main

import (
	"errors"
	"time"

	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	discoveryclient "k8s.io/client-go/kubernetes/typed/discovery/v1"
	"k8s.io/client-go/rest"
)

// requestTimeout is kube-vip's. It bounds how long a holder that is cut off tries to release its Lease.
const requestTimeout = 10 * time.Second

type clients struct {
	leases   coordinationclient.LeasesGetter
	services coreclient.ServicesGetter

	// These two have no timeout, which would cut their watches short.
	serviceWatch, sliceWatch rest.Interface
}

func connect() (clients, error) {
	watches, err := rest.InClusterConfig()
	if err != nil {
		return clients{}, err
	}
	// Far above need, so that client-side throttling never delays a renewal.
	watches.QPS, watches.Burst = 100, 250
	requests := rest.CopyConfig(watches)
	requests.Timeout = requestTimeout

	leases, leasesErr := coordinationclient.NewForConfig(requests)
	services, servicesErr := coreclient.NewForConfig(requests)
	core, coreErr := coreclient.NewForConfig(watches)
	discovery, discoveryErr := discoveryclient.NewForConfig(watches)
	if err := errors.Join(leasesErr, servicesErr, coreErr, discoveryErr); err != nil {
		return clients{}, err
	}
	return clients{
		leases:       leases,
		services:     services,
		serviceWatch: core.RESTClient(),
		sliceWatch:   discovery.RESTClient(),
	}, nil
}
