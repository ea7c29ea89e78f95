package observe

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"

	"vlab/internal/agent"
	"vlab/internal/images"
	"vlab/internal/kube"
	"vlab/internal/lab"
	"vlab/internal/wait"
)

// The Deployment and the Service of the workload. A cluster runs one cell at a time.
const (
	namespace    = "vlab"
	workloadName = "workload"
	// serviceLabel marks the Services that a session makes, in whichever namespace.
	serviceLabel = "vlab/cell"
)

// Workload is what answers the clients: vlab's own server, unless Service or Redis is set.
type Workload struct {
	// Service is the user's. Of the other fields only Nodes is set then.
	Service *ServicePort
	// Redis is the ref of a Redis server's image.
	Redis string

	Replicas int
	// Nodes are those where replicas may run.
	Nodes []string
	// Local sends a request only to the replicas on the node that it arrives at.
	Local bool

	Readiness, Liveness Probe
	// PreStop is the pause before a replica gets SIGTERM, and Grace the time until SIGKILL.
	PreStop, Grace time.Duration

	// AutoTopology and Distribution, a Service's trafficDistribution, each ask for zone hints.
	AutoTopology bool
	Distribution string
}

// Probe is one of the kubelet's checks of a replica.
type Probe struct {
	Period, Timeout  time.Duration
	FailureThreshold int
}

// OfAPI reports whether the clients ask the API server, so that there is no workload.
func (e Experiment) OfAPI() bool { return e.VIP != nil && e.VIP.ControlPlane() }

// deploys reports whether the replicas are the session's to start and to place.
func (e Experiment) deploys() bool { return !e.OfAPI() && e.Workload.Service == nil }

// OwnServer reports whether the replicas are vlab's own server, which names its node in each
// answer and has a control port.
func (e Experiment) OwnServer() bool { return e.deploys() && e.Workload.Redis == "" }

// Image returns what the nodes must have for the workload, if anything.
func (e Experiment) Image() (image images.Image, needed bool) {
	if e.Workload.Redis != "" {
		return images.Image{Kind: images.Ref, Source: e.Workload.Redis}, true
	}
	return images.Agent(), e.deploys()
}

// deploy starts the workload afresh, and returns the IP address that clients should use.
func (s *Session) deploy(ctx context.Context) (address string, err error) {
	if s.OfAPI() {
		return s.VIP.Address(), nil
	}
	if err := s.undeploy(ctx); err != nil {
		return "", err
	}
	if s.deploys() {
		address, err = s.startOwn(ctx)
	} else {
		address, err = s.adopt(ctx)
	}
	if err == nil {
		err = s.awaitReplicas(ctx)
	}
	if s.VIP != nil {
		address = s.VIP.Address()
	}
	return address, err
}

func (s *Session) startOwn(ctx context.Context) (clusterIP string, err error) {
	image, _ := s.Image()
	s.backend = backend{selector: selector(), port: 80, targetPort: agent.ServerPort, replicas: s.Workload.Replicas}
	if !s.OwnServer() {
		s.backend.port, s.backend.targetPort = redisPort, redisPort
		if image, err = s.host.Images.Resolve(ctx, image); err != nil {
			return "", err
		}
	}
	client := s.conn.Client
	if _, err := client.Core.Namespaces().Apply(ctx, core.Namespace(namespace), kube.Apply()); err != nil {
		return "", err
	}
	if _, err := client.Apps.Deployments(namespace).Apply(ctx, s.deployment(image), kube.Apply()); err != nil {
		return "", err
	}
	service, err := client.Core.Services(namespace).Apply(ctx, s.ownService(), kube.Apply())
	if err != nil {
		return "", err
	}
	s.backend.routeAs(service)
	return service.Spec.ClusterIP, nil
}

func (s *Session) awaitReplicas(ctx context.Context) error {
	err := wait.Until(ctx, 2*time.Minute, "the workload", func() error {
		// A user's pods may bear the restarts of an earlier cell.
		if s.deploys() && slices.ContainsFunc(s.replicas(), kube.Broken) {
			return wait.Hopeless(errors.New("the workload does not keep running"))
		}
		return s.whole()
	})
	if err != nil {
		return fmt.Errorf("%w%s", err, s.conn.Client.Describe(ctx, s.conn.View, s.replicas()))
	}
	if !s.deploys() {
		s.backend.replicas, s.backend.targetPort = len(s.readyEndpoints()), s.endpointPort()
		s.usersReplicas, s.backend.found = s.backend.replicas, map[string]int{}
		for _, pod := range s.replicas() {
			s.backend.found[pod.Spec.NodeName]++
		}
	}
	// Hints come with the endpoints or never, and each run would wait for them in vain.
	return wait.Until(ctx, 15*time.Second, "topology-aware routing", s.hinted)
}

// undeploy removes what this session made, or an earlier one that was killed.
func (s *Session) undeploy(ctx context.Context) error {
	if s.OfAPI() {
		return nil
	}
	client := s.conn.Client
	services, err := client.Core.Services(metav1.NamespaceAll).List(ctx, metav1.ListOptions{LabelSelector: serviceLabel})
	if err != nil {
		return err
	}
	var names []lab.Name
	for _, service := range services.Items {
		names = append(names, lab.Name{Namespace: service.Namespace, Name: service.Name})
		err = errors.Join(err, kube.Delete(ctx, client.Core.Services(service.Namespace), service.Name))
	}
	if err = errors.Join(err, kube.Delete(ctx, client.Apps.Deployments(namespace), workloadName)); err != nil {
		return err
	}
	err = wait.Until(ctx, time.Minute, "the last workload to go", func() error {
		// Pods on a node that has just thawed may take long to confirm, but they serve nobody.
		if slices.ContainsFunc(names, func(name lab.Name) bool { return len(s.endpointsOf(name)) > 0 }) ||
			slices.ContainsFunc(s.podsOf(namespace, selector()), staying) {
			return errors.New("it still has pods")
		}
		return nil
	})
	if err != nil || s.VIP == nil || !s.VIP.PerService() || s.deploys() {
		return err
	}
	// kube-vip would leave this in the user's namespace.
	lease := s.VIP.LeaseFor(s.serviceName())
	return client.DeleteLease(ctx, lease.Namespace, lease.Name)
}
