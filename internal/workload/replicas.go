package workload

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
	"vlab/internal/phrase"
)

// backend is what stands behind the clients' Service. It is known once the workload is deployed.
type backend struct {
	selector map[string]string
	// families has those that clients use, IPv4 first.
	families []corev1.IPFamily
	// ports has the Service's for each of [Spec.Ports], and targets the replicas'.
	ports   []corev1.ServicePort
	targets []int
	// found has how many of a user's replicas each node had at first.
	found map[string]int
	// local is set under that traffic policy, and selective if it or another setting picks a client's replica.
	local, selective bool
}

// routeAs notes how a Service picks replicas.
func (b *backend) routeAs(service *corev1.Service) {
	spec := service.Spec
	b.local = spec.ExternalTrafficPolicy == corev1.ServiceExternalTrafficPolicyLocal
	b.selective = b.local || kube.ValueOf(spec.InternalTrafficPolicy) == corev1.ServiceInternalTrafficPolicyLocal ||
		spec.SessionAffinity == corev1.ServiceAffinityClientIP || spec.TrafficDistribution != nil || service.Annotations[corev1.AnnotationTopologyMode] != ""
}

// endpoint is a replica that gets requests in one family.
type endpoint struct {
	// node is a short name.
	pod, ip, node string
	zone          string
	// hints are the zones whose clients it is meant for.
	hints []string
}

// Pods returns the pods behind the Service by name, also those that are starting or stopping.
func (w *Workload) Pods() []*corev1.Pod {
	if w.None {
		return nil
	}
	return w.podsOf(w.Name().Namespace, w.backend.selector)
}

// IsReplica reports whether a pod is one of [Workload.Pods].
func (w *Workload) IsReplica(pod *corev1.Pod) bool {
	return slices.ContainsFunc(w.Pods(), func(other *corev1.Pod) bool { return other.UID == pod.UID })
}

func (w *Workload) podsOf(namespace string, selector labels.Set) []*corev1.Pod {
	selected := selector.AsSelector()
	return w.conn.View.Pods.Where(func(pod *corev1.Pod) bool {
		return pod.Namespace == namespace && !kube.Finished(pod) && selected.Matches(labels.Set(pod.Labels))
	})
}

// Deployment names the one Deployment that owns the replicas.
func (w *Workload) Deployment() (kube.Name, error) {
	var found kube.Name
	for _, pod := range w.Pods() {
		var name string
		owner, owned := metav1.GetControllerOf(pod), false
		if owner != nil && owner.Kind == "ReplicaSet" {
			name, owned = strings.CutSuffix(owner.Name, "-"+pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey])
		}
		if !owned {
			return kube.Name{}, fmt.Errorf("the replica %s belongs to no Deployment", pod.Name)
		}
		if found.Name != "" && found.Name != name {
			return kube.Name{}, fmt.Errorf("the replicas belong to both %s and %s", found.Name, name)
		}
		found = kube.Name{Namespace: pod.Namespace, Name: name}
	}
	if found.Name == "" {
		return found, errors.New("there are no replicas")
	}
	return found, nil
}

func (w *Workload) slicesOf(service kube.Name, family corev1.IPFamily) []*discoveryv1.EndpointSlice {
	ofService := kube.LabelledAs[*discoveryv1.EndpointSlice](service.Namespace, discoveryv1.LabelServiceName, service.Name)
	return w.conn.View.EndpointSlices.Where(func(slice *discoveryv1.EndpointSlice) bool {
		return ofService(slice) && slice.AddressType == discoveryv1.AddressType(family)
	})
}

// inEachFamily returns the first complaint about the ready endpoints of a family that clients use.
func (w *Workload) inEachFamily(check func(ready []endpoint) error) error {
	for _, family := range w.backend.families {
		switch err := check(w.endpointsOf(w.Name(), family)); {
		case err == nil:
		case len(w.backend.families) > 1:
			return fmt.Errorf("in %s, %w", family, err)
		default:
			return err
		}
	}
	return nil
}

// Endpoints returns the node of each ready replica, and its address in each family that clients use and in which it is ready.
func (w *Workload) Endpoints() (nodes, addresses []string) {
	nodes, addresses = []string{}, []string{}
	counted := map[string]bool{}
	for _, family := range w.backend.families {
		for _, e := range w.endpointsOf(w.Name(), family) {
			if addresses = append(addresses, e.ip); !counted[e.pod] {
				nodes, counted[e.pod] = append(nodes, e.node), true
			}
		}
	}
	slices.Sort(nodes)
	return nodes, addresses
}

// ServesFrom reports whether requests for the VIP that arrive at a node can reach a replica.
func (w *Workload) ServesFrom(node string) bool {
	nodes, _ := w.Endpoints()
	return !w.backend.local || slices.Contains(nodes, node)
}

// Selective reports whether the Service's routing may leave some replicas without requests.
func (w *Workload) Selective() bool { return w.backend.selective }

// endpointsOf returns the ready ones, by their pods' names.
func (w *Workload) endpointsOf(service kube.Name, family corev1.IPFamily) (all []endpoint) {
	for _, slice := range w.slicesOf(service, family) {
		for _, e := range slice.Endpoints {
			if !kube.ValueOf(e.Conditions.Ready) || e.NodeName == nil || e.TargetRef == nil {
				continue
			}
			found := endpoint{pod: e.TargetRef.Name, ip: e.Addresses[0], node: w.conn.Cluster.Node(*e.NodeName), zone: kube.ValueOf(e.Zone)}
			for _, zone := range kube.ValueOf(e.Hints).ForZones {
				found.hints = append(found.hints, zone.Name)
			}
			all = append(all, found)
		}
	}
	slices.SortFunc(all, func(a, b endpoint) int { return cmp.Compare(a.pod, b.pod) })
	// An endpoint that moves from one slice to another is in both for a moment.
	return slices.CompactFunc(all, func(a, b endpoint) bool { return a.pod == b.pod })
}

// AtRest returns nil if the replicas are whole, and routed to as they should be.
func (w *Workload) AtRest() error {
	if w.None {
		return nil
	}
	return cmp.Or(w.whole(), w.hinted())
}

// Enough returns nil if as many replicas are ready as at rest.
func (w *Workload) Enough() error {
	return w.inEachFamily(func(ready []endpoint) error {
		if len(ready) < w.Replicas {
			return fmt.Errorf("%d of %s are ready", len(ready), phrase.Count(w.Replicas, "replica"))
		}
		return nil
	})
}

// whole returns nil if the replicas are all there and ready, and no other lingers with connections.
func (w *Workload) whole() error {
	pods := w.Pods()
	if i := slices.IndexFunc(pods, kube.Leaving); i >= 0 {
		return fmt.Errorf("the replica %s has not stopped", pods[i].Name)
	}
	serves := func(pod *corev1.Pod, e endpoint) bool { return pod.Name == e.pod && kube.PodReady(pod) }
	return w.inEachFamily(func(ready []endpoint) error {
		if wanted := max(w.Replicas, len(pods), 1); len(ready) != wanted || !slices.EqualFunc(pods, ready, serves) {
			return fmt.Errorf("%d of its %d replicas are ready", len(ready), wanted)
		}
		return nil
	})
}
