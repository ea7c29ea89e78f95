package observe

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"vlab/internal/kube"
	"vlab/internal/lab"
	"vlab/internal/phrase"
)

// backend is what stands behind the clients' Service. It is known once the workload is deployed.
type backend struct {
	selector map[string]string
	// port and portName are the Service's, and targetPort is the replicas'.
	port, targetPort int
	portName         string
	// replicas is how many there are at rest.
	replicas int
	// found has how many of a user's replicas each node had at first.
	found map[string]int
	// local is set under that traffic policy, and selective if it or another setting picks a client's replica.
	local, selective bool
}

// routeAs notes how a Service picks replicas.
func (b *backend) routeAs(service *corev1.Service) {
	spec := service.Spec
	b.local = spec.ExternalTrafficPolicy == corev1.ServiceExternalTrafficPolicyLocal
	b.selective = b.local || valueOf(spec.InternalTrafficPolicy) == corev1.ServiceInternalTrafficPolicyLocal ||
		spec.SessionAffinity == corev1.ServiceAffinityClientIP || spec.TrafficDistribution != nil || service.Annotations[corev1.AnnotationTopologyMode] != ""
}

// endpoint is a replica that gets requests.
type endpoint struct {
	// node is a short name.
	pod, ip, node string
	zone          string
	// hints are the zones whose clients it is meant for.
	hints []string
}

// serviceName names the Service that the clients use.
func (s *Session) serviceName() lab.Name {
	switch service := s.Workload.Service; {
	case service == nil:
		return lab.Name{Namespace: namespace, Name: workloadName}
	case s.VIP != nil:
		return lab.Name{Namespace: service.Namespace, Name: twinName}
	default:
		return service.Name
	}
}

// replicas returns the pods behind the Service by name, also those that are starting or stopping.
func (s *Session) replicas() []*corev1.Pod {
	if s.OfAPI() {
		return nil
	}
	return s.podsOf(s.serviceName().Namespace, s.backend.selector)
}

func (s *Session) isReplica(pod *corev1.Pod) bool {
	return slices.ContainsFunc(s.replicas(), func(other *corev1.Pod) bool { return other.UID == pod.UID })
}

func (s *Session) podsOf(namespace string, selector labels.Set) []*corev1.Pod {
	selected := selector.AsSelector()
	return s.conn.View.Pods.Where(func(pod *corev1.Pod) bool {
		ended := pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
		return pod.Namespace == namespace && !ended && selected.Matches(labels.Set(pod.Labels))
	})
}

func staying(pod *corev1.Pod) bool { return pod.DeletionTimestamp == nil }

// deploymentName names the one Deployment that owns the replicas.
func (s *Session) deploymentName() (lab.Name, error) {
	var found lab.Name
	for _, pod := range s.replicas() {
		var name string
		owner, owned := metav1.GetControllerOf(pod), false
		if owner != nil && owner.Kind == "ReplicaSet" {
			name, owned = strings.CutSuffix(owner.Name, "-"+pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey])
		}
		if !owned {
			return lab.Name{}, fmt.Errorf("the replica %s belongs to no Deployment", pod.Name)
		}
		if found.Name != "" && found.Name != name {
			return lab.Name{}, fmt.Errorf("the replicas belong to both %s and %s", found.Name, name)
		}
		found = lab.Name{Namespace: pod.Namespace, Name: name}
	}
	if found.Name == "" {
		return found, errors.New("there are no replicas")
	}
	return found, nil
}

func (s *Session) slicesOf(service lab.Name) []*discoveryv1.EndpointSlice {
	ofService := kube.LabelledAs[*discoveryv1.EndpointSlice](service.Namespace, discoveryv1.LabelServiceName, service.Name)
	return s.conn.View.EndpointSlices.Where(func(slice *discoveryv1.EndpointSlice) bool {
		return ofService(slice) && slice.AddressType == discoveryv1.AddressTypeIPv4
	})
}

// readyEndpoints returns the ready replicas, by their pods' names.
func (s *Session) readyEndpoints() []endpoint { return s.endpointsOf(s.serviceName()) }

func (s *Session) endpointsOf(service lab.Name) (all []endpoint) {
	for _, slice := range s.slicesOf(service) {
		for _, e := range slice.Endpoints {
			if !valueOf(e.Conditions.Ready) || e.NodeName == nil || e.TargetRef == nil {
				continue
			}
			found := endpoint{pod: e.TargetRef.Name, ip: e.Addresses[0], node: s.Cluster.Node(*e.NodeName), zone: valueOf(e.Zone)}
			for _, zone := range valueOf(e.Hints).ForZones {
				found.hints = append(found.hints, zone.Name)
			}
			all = append(all, found)
		}
	}
	slices.SortFunc(all, func(a, b endpoint) int { return cmp.Compare(a.pod, b.pod) })
	// An endpoint that moves from one slice to another is in both for a moment.
	return slices.CompactFunc(all, func(a, b endpoint) bool { return a.pod == b.pod })
}

// serving returns nil if the workload is at rest.
func (s *Session) serving() error {
	if s.OfAPI() {
		return nil
	}
	return cmp.Or(s.whole(), s.hinted())
}

// enough returns nil if as many replicas are ready as at rest.
func (s *Session) enough() error {
	if ready := len(s.readyEndpoints()); !s.OfAPI() && ready < s.backend.replicas {
		return fmt.Errorf("%d of %s are ready", ready, phrase.Count(s.backend.replicas, "replica"))
	}
	return nil
}

// whole returns nil if the replicas are all there and ready, and no other lingers with connections.
func (s *Session) whole() error {
	pods, ready := s.replicas(), s.readyEndpoints()
	if i := slices.IndexFunc(pods, func(pod *corev1.Pod) bool { return !staying(pod) }); i >= 0 {
		return fmt.Errorf("the replica %s has not stopped", pods[i].Name)
	}
	serves := func(pod *corev1.Pod, e endpoint) bool { return pod.Name == e.pod && kube.PodReady(pod) }
	if wanted := max(s.backend.replicas, len(pods), 1); len(ready) != wanted || !slices.EqualFunc(pods, ready, serves) {
		return fmt.Errorf("%d of its %d replicas are ready", len(ready), wanted)
	}
	return nil
}

// valueOf reads an optional field of a Kubernetes object.
func valueOf[T any](field *T) (value T) {
	if field != nil {
		value = *field
	}
	return value
}
