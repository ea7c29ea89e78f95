// Package metallb is MetalLB as a load balancer, in layer 2 mode and with native BGP: its drivers and its models.
package metallb

import (
	"bytes"
	"crypto/sha256"
	"net/netip"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"

	"vlab/internal/balancer"
	"vlab/internal/cluster"
	"vlab/internal/kube"
	"vlab/internal/predict"
)

const (
	// Program is the one that announces.
	Program = "speaker"
	// NodeLabel is what vlab's advertisement selects nodes by. A speaker without it stays a member, and announces nothing.
	NodeLabel = "vlab/metallb"
	// addressAnnotation is how a Service asks for two addresses. For one, every release reads the Service's own field.
	addressAnnotation = "metallb.io/loadBalancerIPs"
)

// restLimit bounds each wait for the speakers to come to rest.
const restLimit = time.Minute

// Install is MetalLB in one cluster, and the VIP that it serves.
type Install struct {
	// DaemonSet runs a speaker on each of Speakers. Nodes are those that may announce, and Holder does when a run starts.
	DaemonSet       kube.Name
	Speakers, Nodes []string
	Holder          string
	// Class is what its Services must have, if anything.
	Class string
	// Liveness is the least time after which the kubelet kills a speaker that hangs, or zero if it never does.
	Liveness time.Duration
	// Addresses has one for each family, IPv4 first.
	Addresses []netip.Addr
}

func (in Install) describe(b balancer.Balancer) *balancer.VIP {
	return &balancer.VIP{Balancer: b, Program: Program, Addresses: in.Addresses, NoLease: true, Addressless: true, Nodes: in.Nodes, Holder: in.Holder}
}

// frozen returns the model of a frozen speaker, unless the kubelet may kill that before the VIP has left it.
func (in Install) frozen(s predict.Situation, m predict.Model) predict.Model {
	if in.Liveness > 0 && in.Liveness < s.Balancer.Failover(s).Takeover.High && (s.Hold == 0 || s.Hold > in.Liveness) {
		return predict.Unexplained(s, "its liveness probe may end the speaker first")
	}
	return m
}

// written returns the addresses in the order into which the controller sorts a Service's.
func (in Install) written() (addresses []string) {
	for _, ip := range in.Addresses {
		addresses = append(addresses, ip.String())
	}
	slices.Sort(addresses)
	return addresses
}

// Succession returns the nodes in the order in which they win the VIP in layer 2 mode. No election is held: each speaker
// sorts those that it thinks alive by a hash of their names and the Service's first address.
func (in Install) Succession(c cluster.Cluster) []string {
	first := in.written()[0]
	hash := func(node string) []byte {
		sum := sha256.Sum256([]byte(c.Container(node) + "#" + first))
		return sum[:]
	}
	return slices.SortedFunc(slices.Values(in.Nodes), func(a, b string) int { return bytes.Compare(hash(a), hash(b)) })
}

// AddressForHolder returns the first of some addresses with which, in place of its first, the holder leads the succession.
func (in Install) AddressForHolder(c cluster.Cluster, among []netip.Addr) (_ netip.Addr, found bool) {
	in.Addresses = slices.Clone(in.Addresses)
	for _, in.Addresses[0] = range among {
		if in.Succession(c)[0] == in.Holder {
			return in.Addresses[0], true
		}
	}
	return netip.Addr{}, false
}

// Expose implements [balancer.Balancer].
func (in Install) Expose(service *core.ServiceApplyConfiguration) {
	service.Spec.WithType(corev1.ServiceTypeLoadBalancer)
	if in.Class != "" {
		service.Spec.WithLoadBalancerClass(in.Class)
	}
	if addresses := in.written(); len(addresses) == 1 {
		service.Spec.WithLoadBalancerIP(addresses[0])
	} else {
		service.WithAnnotations(map[string]string{addressAnnotation: strings.Join(addresses, ",")})
	}
}

// CheckTwin implements [balancer.Balancer]. Nothing on a Service changes how its address fails over.
func (Install) CheckTwin(*corev1.Service) error { return nil }

// Pods implements [balancer.Balancer].
func (in Install) Pods(conn *cluster.Conn) []*corev1.Pod {
	return conn.View.Pods.Where(func(pod *corev1.Pod) bool {
		owner := metav1.GetControllerOf(pod)
		return owner != nil && owner.Kind == "DaemonSet" && in.DaemonSet == kube.Name{Namespace: pod.Namespace, Name: owner.Name}
	})
}
