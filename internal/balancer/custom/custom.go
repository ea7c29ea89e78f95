// Package custom is any announcer that the user installs, as a load balancer that is observed from outside.
package custom

import (
	"context"
	"net/netip"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"vlab/internal/balancer"
	"vlab/internal/bgp"
	"vlab/internal/cluster"
)

// Program is what faults call the announcer's processes.
const Program = "announcer"

// Announcer is the user's install, and one VIP that it serves. It implements [balancer.Balancer].
type Announcer struct {
	Addresses []netip.Addr
	// Nodes can have the VIP, and Holder has it when a run starts.
	Nodes  []string
	Holder string
	// Namespace and Selector pick its pods.
	Namespace string
	Selector  labels.Selector
	// Request is how a Service asks for the VIP.
	Request Service

	// At most one of Lease and BGP is set. BGP lacks the timers that the user has not told.
	Lease *Lease
	BGP   *bgp.Timers
	// LongestTakeover stands in for timers that are not known.
	LongestTakeover time.Duration
}

// VIP describes the announcer to an experiment.
func (a Announcer) VIP() *balancer.VIP {
	vip := &balancer.VIP{
		Balancer: a, Program: Program, Addresses: a.Addresses, Nodes: a.Nodes, Holder: a.Holder,
		NoLease: a.Lease == nil, Routed: a.BGP != nil, ECMP: a.BGP != nil,
		Period: 3 * time.Second, MoveBack: 2 * typicalTakeover,
		Stranding: "Under the policy Local a node without a replica drops the requests, and vlab cannot tell whether the announcer keeps the VIP off it.",
	}
	switch m := a.model().(type) {
	case untimed:
		vip.Untimed = m.why
	case session:
		vip.Period, vip.MoveBack = m.Period(), 0
	case elector:
		vip.Announce, vip.Period, vip.MoveBack = m.Repeat, m.Period(m.Repeat), m.Refused().High
	}
	return vip
}

// Pods implements [balancer.Balancer].
func (a Announcer) Pods(conn *cluster.Conn) []*corev1.Pod {
	return conn.View.Pods.Where(func(pod *corev1.Pod) bool {
		return pod.Namespace == a.Namespace && a.Selector.Matches(labels.Set(pod.Labels))
	})
}

// Open implements [balancer.Balancer].
func (a Announcer) Open(ctx context.Context, env balancer.Env) (balancer.Driver, error) {
	if err := a.findPods(ctx, env.Conn); err != nil {
		return nil, err
	}
	in := &install{Announcer: a, Env: env, api: liveAPI{a, env.Conn, env.Service.Name()}}
	switch {
	case a.BGP != nil:
		return newRouted(in), nil
	case a.Lease != nil:
		return newElected(in, a.Lease.follow(env)), nil
	}
	return newPeers(in), nil
}
