package lab

import (
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"vlab/internal/kube"
	"vlab/plan"
	"vlab/schema"
)

// What others read of a kube_vip.
var (
	Mode = schema.Enum("mode", "What the VIP is for: Services, from a DaemonSet, or the API server, from static pods.", "services", ControlPlaneMode).
		Default("services").Replaces()
	Election    = schema.Enum("election", "Whether all Services share one Lease, or each has its own.", "global", PerServiceElection).Default("global")
	VIPNodes    = schema.Strings("nodes", "The nodes that run kube-vip. The default is all workers, or for the API server all control planes.")
	Holder      = schema.String("holder", "The node that has the VIP when a run starts. The default is the last of `nodes`.")
	Address     = schema.String("address", "The VIP.")
	ImageSource = schema.String("image_source", "The ref or the file that the image comes from.")
)

// Values of [Mode] and [Election].
const (
	ControlPlaneMode   = "control_plane"
	PerServiceElection = "per_service"
)

// How kube-vip appears in a cluster.
const (
	LoadBalancerClass = "kube-vip.io/kube-vip-class"
	VIPNamespace      = "kube-system"
	VIPName           = "kube-vip"
	// ServicesLease and ControlPlaneLease are those of the global elections.
	ServicesLease     = "plndr-svcs-lock"
	ControlPlaneLease = "plndr-cp-lock"
	// NameLabel has the value VIPName on its pods.
	NameLabel = "app.kubernetes.io/name"
	// VIPNodeLabel is what the DaemonSet selects nodes by. Moving it moves the VIP.
	VIPNodeLabel = "vlab/kube-vip"
)

// KubeVIP is a kube_vip resource.
type KubeVIP struct {
	*plan.Resource
}

// Nodes returns the short names of the nodes that run kube-vip.
func (k KubeVIP) Nodes() []string { return VIPNodes.Get(k.Args) }

// Holder returns the short name of the node where each run starts.
func (k KubeVIP) Holder() string { return Holder.Get(k.Args) }

// ControlPlane reports whether the VIP is the API server's.
func (k KubeVIP) ControlPlane() bool { return Mode.Get(k.Args) == ControlPlaneMode }

// PerService reports whether each Service has an election of its own.
func (k KubeVIP) PerService() bool { return Election.Get(k.Args) == PerServiceElection }

// Name names an object in a namespace.
type Name = types.NamespacedName

// LeaseFor names the Lease that decides who has a Service's VIP. Under the election per Service,
// there is none without a Service.
func (k KubeVIP) LeaseFor(service Name) Name {
	switch {
	case k.ControlPlane():
		return Name{Namespace: VIPNamespace, Name: ControlPlaneLease}
	case !k.PerService():
		return Name{Namespace: VIPNamespace, Name: ServicesLease}
	case service == Name{}:
		return Name{}
	default:
		return Name{Namespace: service.Namespace, Name: "kubevip-" + service.Name}
	}
}

// Timers returns the timers.
func (k KubeVIP) Timers() Timers { return TimersOf(k.Args) }

// Address returns the VIP.
func (k KubeVIP) Address() string { return Address.Get(k.Computed) }

// VIPPods returns kube-vip's pods.
func (conn *Conn) VIPPods() []*corev1.Pod {
	return conn.View.Pods.Where(kube.LabelledAs[*corev1.Pod](VIPNamespace, NameLabel, VIPName))
}

// Lease is the state of kube-vip's election.
type Lease struct {
	// Holder is a node's short name. It is empty if the Lease is missing or released.
	Holder string
	// Version changes with each renewal.
	Version string
	// UID changes when the Lease is made anew.
	UID types.UID
	// Transitions counts how often it was acquired, the last time at Acquired.
	Transitions int
	Acquired    time.Time
}

// Lease returns a Lease as the watch last saw it.
func (conn *Conn) Lease(name Name) Lease {
	return conn.LeaseOf(conn.View.Leases.Get(name.Namespace, name.Name))
}

// LeaseOf reads a Lease object, which may be nil.
func (conn *Conn) LeaseOf(lease *coordinationv1.Lease) Lease {
	if lease == nil || lease.Spec.HolderIdentity == nil {
		return Lease{}
	}
	l := Lease{Holder: conn.Cluster.Node(*lease.Spec.HolderIdentity), Version: lease.ResourceVersion, UID: lease.UID}
	if spec := lease.Spec; spec.LeaseTransitions != nil && spec.AcquireTime != nil {
		l.Transitions, l.Acquired = int(*spec.LeaseTransitions), spec.AcquireTime.Time
	}
	return l
}
