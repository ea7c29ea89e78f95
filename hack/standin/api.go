//go:build linux

package main

import (
	"errors"
	"net"
	"os"
	"time"

	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	discoveryclient "k8s.io/client-go/kubernetes/typed/discovery/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// requestTimeout is kube-vip's. It bounds how long a holder that is cut off tries to release its Lease.
const requestTimeout = 10 * time.Second

const (
	adminKubeconfig  = "/etc/kubernetes/admin.conf"
	podNamespaceFile = "/var/run/secrets/kubernetes.io/serviceaccount/namespace"
)

type clients struct {
	leases   coordinationclient.LeasesGetter
	services coreclient.ServicesGetter

	// These two have no timeout, which would cut their watches short.
	serviceWatch, sliceWatch rest.Interface
}

// restConfig prefers a mounted kubeconfig to the service account. For the control plane it asks the node's own
// API server, by a name that is in its certificate: the kubeconfig may point at the VIP, which nobody holds yet.
func restConfig(cfg config) (*rest.Config, error) {
	if _, err := os.Stat(cfg.kubeconfig); err != nil {
		return rest.InClusterConfig()
	}
	server := ""
	if cfg.controlPlane.IsValid() {
		server = "https://" + net.JoinHostPort("kubernetes", cfg.port)
	}
	return clientcmd.BuildConfigFromFlags(server, cfg.kubeconfig)
}

func connect(cfg config) (clients, error) {
	watches, err := restConfig(cfg)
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
