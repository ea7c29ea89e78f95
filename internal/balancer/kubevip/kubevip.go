// Package kubevip is kube-vip as a load balancer, in ARP mode or under BGP: its drivers, its faults and its models.
package kubevip

import (
	"cmp"
	"errors"
	"net/netip"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"

	"vlab/internal/balancer"
	"vlab/internal/bgp"
	"vlab/internal/cluster"
	"vlab/internal/kube"
)

// How kube-vip appears in a cluster, unless it is told otherwise.
const (
	Name              = "kube-vip"
	Namespace         = "kube-system"
	LoadBalancerClass = "kube-vip.io/kube-vip-class"
	// ServicesLease and ControlPlaneLease are those of the global elections.
	ServicesLease     = "plndr-svcs-lock"
	ControlPlaneLease = "plndr-cp-lock"
	// NodeLabel is what the DaemonSet selects nodes by. Moving it moves the VIP.
	NodeLabel = "vlab/kube-vip"
	// addressAnnotation is how a Service asks for addresses.
	addressAnnotation = "kube-vip.io/loadbalancerIPs"
	// electionAnnotation takes a Service out of the global election.
	electionAnnotation = "kube-vip.io/forcePerServiceElection"
)

// Install is kube-vip in one cluster, and one of the VIPs that it serves.
type Install struct {
	Timers
	// BGP is nil in ARP mode.
	BGP     *bgp.Timers
	Release Release
	// Nodes run kube-vip, and Holder has its VIPs when a run starts.
	Nodes  []string
	Holder string
	// Static is set if it runs as static pods, and not as a DaemonSet. App is their namespace and their [kube.NameLabel].
	Static bool
	App    kube.Name
	// APILease and ServicesLease name the global elections that it takes part in, if any. PerService is set if each Service has one.
	APILease, ServicesLease string
	PerService              bool
	// Class is what its Services must have, if anything.
	Class string
	// Unmodelled names a setting that the models do not cover, if it has one.
	Unmodelled string

	// Addresses are the API server's VIPs if OfAPI is set, and otherwise those of a cell's Service. IPv4 is first.
	Addresses []netip.Addr
	Family    cluster.Family
	OfAPI     bool
}

// modelled implements [balancer.Balancer].
type modelled struct {
	Install
	model
}

// VIP describes the install to an experiment.
func (in Install) VIP() *balancer.VIP {
	in.Timers = in.timersInForce()
	vip := &balancer.VIP{
		Balancer: modelled{in, in.chooseModel()}, Program: Name, Addresses: in.Addresses, Nodes: in.Nodes, Holder: in.Holder, OfAPI: in.OfAPI,
		Routed: in.BGP != nil, Unmodelled: in.Unmodelled, ChecksThroughBackOff: true,
	}
	switch {
	case in.BGP == nil:
		vip.Announce, vip.Period, vip.MoveBack = in.ARP, in.period(), 3*time.Second+in.Retry
	case in.elects():
		vip.Period, vip.MoveBack = max(in.Retry, in.BGP.Period()), 6*time.Second+in.Retry
	default:
		vip.ECMP, vip.NoLease, vip.Period = true, true, in.BGP.Period()
	}
	return vip
}

// elects reports whether a Lease says who has the VIP. Under BGP there may be none.
func (in Install) elects() bool {
	if in.OfAPI {
		return in.APILease != ""
	}
	return in.PerService || in.ServicesLease != ""
}

// timersInForce returns what the release makes of the timers that are set.
func (in Install) timersInForce() Timers {
	t, fixed := in.Timers, in.Release.Fixed(in.OfAPI, in.PerService)
	t.Lease, t.Renew, t.Retry, t.ARP = cmp.Or(fixed.Lease, t.Lease), cmp.Or(fixed.Renew, t.Renew), cmp.Or(fixed.Retry, t.Retry), cmp.Or(fixed.ARP, t.ARP)
	t.habits = in.Release.habits
	return t
}

// Expose implements [balancer.Balancer].
func (in Install) Expose(service *core.ServiceApplyConfiguration) {
	service.Spec.WithType(corev1.ServiceTypeLoadBalancer)
	if in.Class != "" {
		service.Spec.WithLoadBalancerClass(in.Class)
	}
	if in.Release.byAnnotation {
		service.WithAnnotations(map[string]string{addressAnnotation: List(in.Addresses)})
	} else {
		service.Spec.WithLoadBalancerIP(in.Addresses[0].String())
	}
}

// List writes the VIPs of several families as kube-vip reads them.
func List(addresses []netip.Addr) string {
	var texts []string
	for _, address := range addresses {
		texts = append(texts, address.String())
	}
	return strings.Join(texts, ",")
}

// CheckTwin implements [balancer.Balancer].
func (in Install) CheckTwin(user *corev1.Service) error {
	switch {
	case !in.Release.electsOnDemand || in.PerService || user.Annotations[electionAnnotation] != "true":
		return nil
	case in.BGP != nil:
		return errors.New(electionAnnotation + ` gives it one leader, and the cell would measure all nodes advertising. Set election = "per_service"`)
	}
	return errors.New(electionAnnotation + ` takes it out of the global election, which the cell would measure. Set election = "per_service"`)
}

// Pods implements [balancer.Balancer]. A chart may give its other pods the same label.
func (in Install) Pods(conn *cluster.Conn) []*corev1.Pod {
	labelled := kube.LabelledAs[*corev1.Pod](in.App.Namespace, kube.NameLabel, in.App.Name)
	return conn.View.Pods.Where(func(pod *corev1.Pod) bool { return labelled(pod) && pod.Spec.HostNetwork })
}
