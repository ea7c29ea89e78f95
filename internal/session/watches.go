package session

import (
	"cmp"
	"context"
	"fmt"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"vlab/internal/agent"
	"vlab/internal/cluster"
	"vlab/internal/kube"
	"vlab/internal/record"
)

// watches implements [run.Watches].
type watches struct{ s *session }

// newWatches passes what the API server reports from now on to the monitor.
func newWatches(s *session) watches {
	w, view, note := watches{s}, s.conn.View, s.monitor.Note
	caughtUp := func() { note(record.Event{CaughtUp: true}) }
	view.Leases.OnCatchUp(caughtUp)
	view.Nodes.OnCatchUp(caughtUp)
	view.EndpointSlices.OnCatchUp(caughtUp)
	view.Leases.Listen(func(_, lease *coordinationv1.Lease) {
		switch {
		case lease.Namespace == corev1.NamespaceNodeLease:
			note(record.Event{From: s.e.Cluster.Node(lease.Name), Heartbeat: true})
		// A watch can also stall without breaking, as when its connection is cut for a while.
		case lease.Name == kube.ControllerManager && s.monitor.Now().Sub(s.monitor.TimeOf(kube.ValueOf(lease.Spec.RenewTime).Time)) > time.Second:
			caughtUp()
		}
	})
	view.Nodes.Listen(func(old, node *corev1.Node) {
		if ready := kube.NodeReady(node); ready != kube.NodeReady(old) {
			note(record.Event{From: s.e.Cluster.Node(node.Name), Ready: &ready})
		}
	})
	view.EndpointSlices.Listen(func(_, slice *discoveryv1.EndpointSlice) {
		if slice.Namespace == s.workload.Name().Namespace {
			w.Record()
		}
	})
	view.Pods.Listen(func(old, pod *corev1.Pod) {
		for n := kube.Restarts(cmp.Or(old, &corev1.Pod{})) + 1; n <= kube.Restarts(pod); n++ {
			note(record.Event{From: pod.Namespace + "/" + pod.Name, Restarts: n, Replica: s.workload.IsReplica(pod)})
		}
	})
	view.Events.Listen(func(_, e *corev1.Event) {
		note(record.Event{From: e.InvolvedObject.Kind + "/" + e.InvolvedObject.Name, Event: e.Reason + ": " + e.Message})
	})
	return w
}

func (w watches) Record() {
	nodes, addresses := w.s.workload.Endpoints()
	w.s.monitor.Note(record.Event{Endpoints: &nodes, Addresses: &addresses})
}

func (s *session) balancerPods() []*corev1.Pod {
	if s.e.VIP == nil {
		return nil
	}
	return s.e.VIP.Pods(s.conn)
}

// watchRules has the nodes report their rules for the Service, except those that are cut off from the start.
func (s *session) watchRules(ctx context.Context) error {
	if s.e.Workload.None || !s.e.Cluster.HasKubeProxy() {
		return nil
	}
	rules, err := s.rules(ctx)
	if err != nil {
		return err
	}
	for _, node := range cluster.Without(s.e.Cluster.Nodes(), s.e.Scenario[:1].Isolated()...) {
		if _, err := s.agents.Call(ctx, node, agent.Call{Rules: rules}); err != nil {
			return fmt.Errorf("cannot watch kube-proxy's rules: %w", err)
		}
	}
	return nil
}

// rules names those of the clients' Service.
func (s *session) rules(ctx context.Context) (*agent.Rules, error) {
	name := s.workload.Name()
	service, err := s.conn.Client.Core.Services(name.Namespace).Get(ctx, name.Name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	return &agent.Rules{Mode: s.e.Cluster.ProxyMode, Service: name.String(), ClusterIPs: s.workload.ClusterIPs(service)}, nil
}
