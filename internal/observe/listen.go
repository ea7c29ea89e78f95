package observe

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"vlab/internal/agent"
	"vlab/internal/kube"
	"vlab/internal/lab"
	"vlab/internal/record"
)

// listen passes what the API server reports to the record.
func (s *Session) listen() {
	view := s.conn.View
	caughtUp := func() { s.live.note(record.Event{CaughtUp: true}) }
	view.Leases.OnRelist(caughtUp)
	view.Nodes.OnRelist(caughtUp)
	view.EndpointSlices.OnRelist(caughtUp)
	view.Leases.Listen(func(_, lease *coordinationv1.Lease) {
		switch {
		case lease.Namespace == corev1.NamespaceNodeLease:
			s.live.note(record.Event{From: s.Cluster.Node(lease.Name), Heartbeat: true})
		case s.VIP != nil && s.VIP.LeaseFor(s.serviceName()) == lab.Name{Namespace: lease.Namespace, Name: lease.Name}:
			s.noteLease(s.conn.LeaseOf(lease))
		// A watch can also stall without breaking, as when its connection is cut for a while.
		case lease.Name == kube.ControllerManager && s.live.now().Sub(s.live.timeOf(valueOf(lease.Spec.RenewTime).Time)) > time.Second:
			caughtUp()
		}
	})
	view.Nodes.Listen(func(old, node *corev1.Node) {
		if ready := kube.NodeReady(node); ready != kube.NodeReady(old) {
			s.live.note(record.Event{From: s.Cluster.Node(node.Name), Ready: &ready})
		}
	})
	view.EndpointSlices.Listen(func(_, slice *discoveryv1.EndpointSlice) {
		if slice.Namespace == s.serviceName().Namespace {
			s.noteEndpoints()
		}
	})
	view.Pods.Listen(func(old, pod *corev1.Pod) {
		for n := kube.Restarts(cmp.Or(old, &corev1.Pod{})) + 1; n <= kube.Restarts(pod); n++ {
			s.live.note(record.Event{From: pod.Namespace + "/" + pod.Name, Restarts: n, Replica: s.isReplica(pod)})
		}
	})
	view.Events.Listen(func(_, e *corev1.Event) {
		s.live.note(record.Event{From: e.InvolvedObject.Kind + "/" + e.InvolvedObject.Name, Event: e.Reason + ": " + e.Message})
	})
}

// lease returns the election of a session with a VIP.
func (s *Session) lease() lab.Lease { return s.conn.Lease(s.VIP.LeaseFor(s.serviceName())) }

// noteState opens a record with what later events change.
func (s *Session) noteState() {
	s.noteEndpoints()
	if s.VIP != nil {
		s.noteLease(s.lease())
	}
}

func (s *Session) noteLease(lease lab.Lease) {
	e := record.Event{Lease: &lease.Holder}
	if !lease.Acquired.IsZero() {
		e.Term = &record.Term{Number: lease.Transitions, Acquired: s.live.timeOf(lease.Acquired)}
	}
	s.live.note(e)
}

func (s *Session) noteEndpoints() {
	nodes, addresses := []string{}, []string{}
	for _, e := range s.readyEndpoints() {
		nodes, addresses = append(nodes, e.node), append(addresses, e.ip)
	}
	slices.Sort(nodes)
	s.live.note(record.Event{Endpoints: &nodes, Addresses: &addresses})
}

// watchRules has the nodes that the fault does not cut off report their rules for the Service.
func (s *Session) watchRules(ctx context.Context) error {
	if s.OfAPI() {
		return nil
	}
	name := s.serviceName()
	service, err := s.conn.Client.Core.Services(name.Namespace).Get(ctx, name.Name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	rules := &agent.Rules{Mode: lab.ProxyMode.Get(s.Cluster.Args), Service: name.String(), ClusterIP: service.Spec.ClusterIP}
	for node, on := range s.nodes {
		if s.Fault.Cuts && s.Takes(node) {
			continue
		}
		if _, err := on.call(ctx, agent.Call{Rules: rules}); err != nil {
			return fmt.Errorf("cannot watch kube-proxy's rules: %w", err)
		}
	}
	return nil
}

// noteLogs records kube-vip's lines since a moment.
func (s *Session) noteLogs(ctx context.Context, since agent.Time) {
	const mostLines = 2000
	for _, pod := range s.conn.VIPPods() {
		for _, line := range s.conn.Client.Logs(ctx, pod, mostLines) {
			e := record.Event{From: s.Cluster.Node(pod.Spec.NodeName), Log: line.Text}
			if !line.Time.IsZero() {
				e.At = s.live.timeOf(line.Time)
			}
			if e.Log != "" && (e.At == 0 || e.At >= since) {
				s.live.note(e)
			}
		}
	}
}
