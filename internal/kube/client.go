// Package kube is vlab's only door to Kubernetes. It writes by server-side apply and reads from
// watches.
package kube

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	apps "k8s.io/client-go/kubernetes/typed/apps/v1"
	coordination "k8s.io/client-go/kubernetes/typed/coordination/v1"
	core "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// Client talks to one cluster.
type Client struct {
	Core core.CoreV1Interface
	Apps apps.AppsV1Interface

	coordination coordination.CoordinationV1Interface
}

// New returns a client for the cluster in a kubeconfig. It reads no other file and no variable,
// and it does not contact the cluster.
func New(kubeconfig string) (*Client, error) { return NewAt(kubeconfig, "") }

// NewAt is like [New], for the API server at an address other than the kubeconfig's.
func NewAt(kubeconfig, address string) (*Client, error) {
	config, err := restConfig(kubeconfig, address)
	if err != nil {
		return nil, err
	}
	shared, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	var c Client
	var errs [3]error
	c.Core, errs[0] = core.NewForConfigAndClient(config, shared)
	c.Apps, errs[1] = apps.NewForConfigAndClient(config, shared)
	c.coordination, errs[2] = coordination.NewForConfigAndClient(config, shared)
	return &c, errors.Join(errs[:]...)
}

func restConfig(kubeconfig, address string) (*rest.Config, error) {
	file, err := clientcmd.LoadFromFile(kubeconfig)
	if err != nil {
		return nil, fmt.Errorf("cannot read the cluster's kubeconfig: %w", err)
	}
	config, err := clientcmd.NewDefaultClientConfig(*file, nil).ClientConfig()
	if err != nil {
		return nil, fmt.Errorf("cannot use %s: %w", kubeconfig, err)
	}
	if address != "" {
		config.Host = "https://" + address
	}
	config.QPS, config.UserAgent, config.WarningHandler = -1, "vlab", rest.NoWarnings{}
	config.Wrap(withDeadline)
	return config, nil
}

// CA returns the certificate, in PEM, that a kubeconfig trusts for its API server. It is no secret.
func CA(kubeconfig string) (string, error) {
	config, err := restConfig(kubeconfig, "")
	if err != nil {
		return "", err
	}
	return string(config.CAData), nil
}

// ClusterDNS returns the address of its Service.
func (c *Client) ClusterDNS(ctx context.Context) (netip.Addr, error) {
	dns, err := c.Core.Services(metav1.NamespaceSystem).Get(ctx, "kube-dns", metav1.GetOptions{})
	if err != nil {
		return netip.Addr{}, fmt.Errorf("cannot find cluster DNS: %w", err)
	}
	return netip.ParseAddr(dns.Spec.ClusterIP)
}

// withDeadline bounds the wait for an answer's first byte, which suits watches too.
func withDeadline(next http.RoundTripper) http.RoundTripper {
	const limit = 20 * time.Second
	return roundTripper(func(req *http.Request) (*http.Response, error) {
		ctx, cancel := context.WithCancelCause(req.Context())
		timer := time.AfterFunc(limit, func() { cancel(fmt.Errorf("the API server did not answer in %s", limit)) })
		defer timer.Stop()
		return next.RoundTrip(req.WithContext(ctx))
	})
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

// Apply returns the options with which vlab applies objects: as their owner, whoever edited them.
func Apply() metav1.ApplyOptions { return metav1.ApplyOptions{FieldManager: manager, Force: true} }

const manager = "vlab"

// Missing reports whether err says that an object does not exist.
func Missing(err error) bool { return apierrors.IsNotFound(err) }

// Collection is any of the typed clients, such as that of a namespace's pods.
type Collection interface {
	Delete(ctx context.Context, name string, opts metav1.DeleteOptions) error
}

// Delete removes an object, and what it owns in the background. A missing one is no error.
func Delete(ctx context.Context, from Collection, name string) error {
	if err := from.Delete(ctx, name, metav1.DeleteOptions{}); !Missing(err) {
		return err
	}
	return nil
}

// EnsureNamespace creates a namespace that is missing. One that a manifest has made keeps its labels.
func (c *Client) EnsureNamespace(ctx context.Context, name string) error {
	_, err := c.Core.Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{FieldManager: caretaker})
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	return err
}
