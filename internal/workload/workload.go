package workload

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"vlab/internal/balancer"
	"vlab/internal/cluster"
	"vlab/internal/images"
	"vlab/internal/kube"
	"vlab/internal/wait"
)

const (
	// serviceLabel marks the Services that vlab makes for a cell, in whichever namespace.
	serviceLabel = "vlab/cell"
	// restLimit bounds each wait of a reset.
	restLimit = time.Minute
)

// Workload is a [Spec] on a live cluster.
type Workload struct {
	Spec
	conn *cluster.Conn
	// vip is nil if clients use a ClusterIP.
	vip *balancer.VIP
	// first has the nodes that the first fault acts on.
	first   []string
	backend backend
}

// New returns a workload that is not deployed yet. With few replicas, one goes to a faulted node and one to another.
func New(spec Spec, conn *cluster.Conn, vip *balancer.VIP, faulted []string) *Workload {
	return &Workload{Spec: spec, conn: conn, vip: vip, first: faulted}
}

func (w *Workload) faulted(node string) bool { return slices.Contains(w.first, node) }

// Name names the Service that the clients use.
func (w *Workload) Name() kube.Name {
	switch {
	case w.Service == nil:
		return kube.Name{Namespace: Namespace, Name: workloadName}
	case w.vip != nil:
		return kube.Name{Namespace: w.Service.Namespace, Name: twinName}
	default:
		return *w.Service
	}
}

// Deploy starts the workload afresh, and returns the address that clients should use in each family.
func (w *Workload) Deploy(ctx context.Context, store *images.Store) (addresses []netip.Addr, err error) {
	if w.None {
		return w.vip.Addresses, nil
	}
	if err := w.Remove(ctx); err != nil {
		return nil, err
	}
	var service *corev1.Service
	if w.Deployed() {
		service, err = w.start(ctx, store)
	} else {
		service, err = w.adopt(ctx)
	}
	if err == nil {
		err = w.awaitReplicas(ctx)
	}
	if err != nil {
		return nil, err
	}
	if w.vip != nil {
		return w.vip.Addresses, nil
	}
	return w.ClusterIPs(service), nil
}

func (w *Workload) start(ctx context.Context, store *images.Store) (_ *corev1.Service, err error) {
	image, _ := w.Image()
	w.backend = backend{selector: selector(), families: w.familiesOr(familiesOf(w.conn.Cluster.Family)), ports: w.ownPorts()}
	if !w.OwnServer() {
		if image, err = store.Resolve(ctx, image); err != nil {
			return nil, err
		}
	}
	client := w.conn.Client
	if err := client.EnsureNamespace(ctx, Namespace); err != nil {
		return nil, err
	}
	if _, err := client.Apps.Deployments(Namespace).Apply(ctx, w.deployment(image), kube.Apply()); err != nil {
		return nil, err
	}
	service, err := client.Core.Services(Namespace).Apply(ctx, w.ownService(), kube.Apply())
	if err != nil {
		return nil, err
	}
	w.backend.routeAs(service)
	return service, nil
}

func (w *Workload) awaitReplicas(ctx context.Context) error {
	err := wait.Until(ctx, 2*time.Minute, "the workload", func() error {
		// A user's pods may bear the restarts of an earlier cell.
		if w.Deployed() && slices.ContainsFunc(w.Pods(), kube.Broken) {
			return wait.Hopeless(errors.New("the workload does not keep running"))
		}
		return w.whole()
	})
	if err != nil {
		return fmt.Errorf("%w%s", err, w.conn.Client.Describe(ctx, w.conn.View, w.Pods()))
	}
	if w.backend.targets = w.findTargets(); !w.Deployed() {
		w.Replicas, w.backend.found = len(w.Pods()), map[string]int{}
		for _, pod := range w.Pods() {
			w.backend.found[pod.Spec.NodeName]++
		}
	}
	// Hints come with the endpoints or never, and each run would wait for them in vain.
	return wait.Until(ctx, 15*time.Second, "topology-aware routing", w.hinted)
}

// Remove deletes what vlab has made for this cell, or for an earlier one when it was killed.
func (w *Workload) Remove(ctx context.Context) error {
	if w.None {
		return nil
	}
	client := w.conn.Client
	services, err := client.Core.Services(metav1.NamespaceAll).List(ctx, metav1.ListOptions{LabelSelector: serviceLabel})
	if err != nil {
		return err
	}
	var names []kube.Name
	for _, service := range services.Items {
		names = append(names, kube.Name{Namespace: service.Namespace, Name: service.Name})
		err = errors.Join(err, kube.Delete(ctx, client.Core.Services(service.Namespace), service.Name))
	}
	if err = errors.Join(err, kube.Delete(ctx, client.Apps.Deployments(Namespace), workloadName)); err != nil {
		return err
	}
	hasEndpoints := func(name kube.Name) bool {
		return len(w.endpointsOf(name, corev1.IPv4Protocol))+len(w.endpointsOf(name, corev1.IPv6Protocol)) > 0
	}
	return wait.Until(ctx, time.Minute, "the last workload to go", func() error {
		// Pods on a node that has just thawed may take long to confirm, but they serve nobody.
		if slices.ContainsFunc(names, hasEndpoints) || slices.ContainsFunc(w.podsOf(Namespace, selector()), func(pod *corev1.Pod) bool { return !kube.Leaving(pod) }) {
			return errors.New("it still has pods")
		}
		return nil
	})
}
