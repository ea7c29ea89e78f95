// Package kubevip is kube-vip in ARP mode as a load balancer: its driver, its faults and its model.
package kubevip

import (
	"cmp"
	"errors"
	"net/netip"
	"time"

	corev1 "k8s.io/api/core/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"

	"vlab/internal/balancer"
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

// Install is kube-vip in one cluster, and one of the VIPs that it serves. It implements [balancer.Balancer].
type Install struct {
	Timers
	Release Release
	// Nodes run kube-vip, and Holder has its VIPs when a run starts.
	Nodes  []string
	Holder string
	// Static is set if it runs as static pods, and not as a DaemonSet. App is their namespace and their [kube.NameLabel].
	Static bool
	App    kube.Name
	// APILease and ServicesLease name the global elections that it takes part in. PerService is set if each Service has one.
	APILease, ServicesLease string
	PerService              bool
	// Class is what its Services must have, if anything.
	Class string
	// Unmodelled names a setting that the models do not cover, if it has one.
	Unmodelled string

	// Address is the API server's VIP if OfAPI is set, and otherwise that of a cell's Service.
	Address netip.Addr
	OfAPI   bool
}

// VIP describes the install to an experiment.
func (in Install) VIP() *balancer.VIP {
	in.Timers = in.timersInForce()
	return &balancer.VIP{
		Balancer: in, Program: Name, Addresses: []netip.Addr{in.Address}, Nodes: in.Nodes, Holder: in.Holder, OfAPI: in.OfAPI,
		Announce: in.ARP, Period: in.period(), MoveBack: 3*time.Second + in.Retry, Unmodelled: in.Unmodelled,
	}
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
		service.WithAnnotations(map[string]string{addressAnnotation: in.Address.String()})
	} else {
		service.Spec.WithLoadBalancerIP(in.Address.String())
	}
}

// CheckTwin implements [balancer.Balancer].
func (in Install) CheckTwin(user *corev1.Service) error {
	if in.Release.electsOnDemand && !in.PerService && user.Annotations[electionAnnotation] == "true" {
		return errors.New(electionAnnotation + ` takes it out of the global election, which the cell would measure. Set election = "per_service"`)
	}
	return nil
}

// Pods implements [balancer.Balancer]. A chart may give its other pods the same label.
func (in Install) Pods(conn *cluster.Conn) []*corev1.Pod {
	labelled := kube.LabelledAs[*corev1.Pod](in.App.Namespace, kube.NameLabel, in.App.Name)
	return conn.View.Pods.Where(func(pod *corev1.Pod) bool { return labelled(pod) && pod.Spec.HostNetwork })
}
