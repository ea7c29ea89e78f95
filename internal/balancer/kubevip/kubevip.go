// Package kubevip is kube-vip in ARP mode as a load balancer: its driver, its faults and its model.
package kubevip

import (
	"net/netip"
	"time"

	corev1 "k8s.io/api/core/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"

	"vlab/internal/balancer"
	"vlab/internal/cluster"
	"vlab/internal/kube"
)

// How kube-vip appears in a cluster.
const (
	// Name is also the value of [kube.NameLabel] on its pods.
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
)

// Install is kube-vip in one cluster. It implements [balancer.Balancer].
type Install struct {
	Timers
	Address netip.Addr
	// Nodes run kube-vip, and Holder has the VIP when a run starts.
	Nodes  []string
	Holder string
	// ControlPlane is set if the VIP is the API server's, and PerService if each Service has an election of its own.
	ControlPlane, PerService bool
}

// VIP describes the install to an experiment.
func (in Install) VIP() *balancer.VIP {
	return &balancer.VIP{
		Balancer: in, Program: Name, Address: in.Address, Nodes: in.Nodes, Holder: in.Holder, OfAPI: in.ControlPlane,
		Announce: in.ARP, Period: in.period(), MoveBack: 3*time.Second + in.Retry,
	}
}

// Expose implements [balancer.Balancer].
func (in Install) Expose(service *core.ServiceApplyConfiguration) {
	service.WithAnnotations(map[string]string{addressAnnotation: in.Address.String()})
	service.Spec.WithType(corev1.ServiceTypeLoadBalancer).WithLoadBalancerClass(LoadBalancerClass)
}

// Pods implements [balancer.Balancer].
func (Install) Pods(conn *cluster.Conn) []*corev1.Pod {
	return conn.View.Pods.Where(kube.LabelledAs[*corev1.Pod](Namespace, kube.NameLabel, Name))
}

// leaseFor names the Lease that decides who has a Service's VIP. Under the election per Service,
// there is none without a Service.
func (in Install) leaseFor(service kube.Name) kube.Name {
	switch {
	case in.ControlPlane:
		return kube.Name{Namespace: Namespace, Name: ControlPlaneLease}
	case !in.PerService:
		return kube.Name{Namespace: Namespace, Name: ServicesLease}
	case service == kube.Name{}:
		return kube.Name{}
	default:
		return kube.Name{Namespace: service.Namespace, Name: "kubevip-" + service.Name}
	}
}
