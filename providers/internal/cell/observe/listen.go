package observe

import (
	"context"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"

	"vlab/internal/probe"
	"vlab/providers/internal/cell/record"
	"vlab/providers/internal/kube"
	"vlab/providers/internal/lab"
)

// listen passes what the API server reports to the record.
func (s *Session) listen() {
	view := s.conn.View
	view.Leases.Listen(func(_, lease *coordinationv1.Lease) {
		if s.VIP != nil && s.VIP.LeaseFor(s.serviceName()) == (lab.Name{Namespace: lease.Namespace, Name: lease.Name}) {
			s.live.note(record.Event{Lease: new(s.conn.LeaseOf(lease).Holder)})
		}
	})
	view.EndpointSlices.Listen(func(_, slice *discoveryv1.EndpointSlice) {
		if slice.Namespace == s.serviceName().Namespace {
			s.live.note(record.Event{Endpoints: new(s.endpoints())})
		}
	})
	view.Pods.Listen(func(old, pod *corev1.Pod) {
		if old != nil && kube.Restarts(pod) > kube.Restarts(old) {
			s.live.note(record.Event{From: pod.Namespace + "/" + pod.Name, Restarts: kube.Restarts(pod)})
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
	s.live.note(record.Event{Endpoints: new(s.endpoints())})
	if s.VIP != nil {
		s.live.note(record.Event{Lease: new(s.lease().Holder)})
	}
}

// noteLogs records kube-vip's lines since a moment, given one reading of both of the nodes' clocks.
func (s *Session) noteLogs(ctx context.Context, since probe.Time, wall time.Time, monotonic probe.Time) {
	const mostLines = 2000
	for _, pod := range s.conn.VIPPods() {
		for _, line := range s.conn.Client.Logs(ctx, pod, mostLines) {
			e := record.Event{From: s.Cluster.Node(pod.Spec.NodeName), Log: line.Text}
			if !line.Time.IsZero() {
				e.At = monotonic.Add(line.Time.Sub(wall))
			}
			if e.Log != "" && (e.At == 0 || e.At >= since) {
				s.live.note(e)
			}
		}
	}
}
