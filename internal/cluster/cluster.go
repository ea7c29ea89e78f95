// Package cluster describes a kind cluster in plain values, and tells how a live one is doing.
package cluster

import (
	"slices"
	"strings"

	"vlab/schema"
)

const (
	// ControlPlane is the short name of the first control plane, and the start of the others'.
	ControlPlane = "control-plane"
	// APIPort is where each control plane's API server listens.
	APIPort = 6443
	// NetworkPrefix and a cluster's ID make the name of its network.
	NetworkPrefix = "vlab-"
)

// NoProxy is the mode of a cluster without kube-proxy.
const NoProxy = "none"

// ProxyModes returns the ways in which kube-proxy can forward Services, and [NoProxy].
func ProxyModes() []string { return []string{"iptables", "nftables", "ipvs", NoProxy} }

// Cluster is a kind cluster. One that is only planned has no ID, and its nodes have no containers.
type Cluster struct {
	Addr schema.Addr
	ID   string
	// Members has the control planes, and then the workers.
	Members              []Node
	NodeImage, ProxyMode string
	Family               Family
	// Patches are for kubeadm's configuration. Of sensitive ones a state has only a digest, and then they are Withheld.
	Patches  []string
	Withheld bool
}

// Node is one of a cluster's. Everywhere else, a node goes by its short Name.
type Node struct {
	Name string
	// Container is its name in Docker and in Kubernetes.
	Container string
	Zone      string
	// Reserved is set if a taint keeps ordinary pods off it.
	Reserved bool
}

// HasKubeProxy reports whether the cluster was made with it.
func (c Cluster) HasKubeProxy() bool { return c.ProxyMode != NoProxy }

// IsControlPlane reports whether a short name is that of a control plane.
func IsControlPlane(node string) bool { return strings.HasPrefix(node, ControlPlane) }

// Where returns the nodes that match.
func (c Cluster) Where(match func(Node) bool) (names []string) {
	for _, node := range c.Members {
		if match(node) {
			names = append(names, node.Name)
		}
	}
	return names
}

// Nodes returns all nodes.
func (c Cluster) Nodes() []string { return c.Where(func(Node) bool { return true }) }

// Workers returns the workers.
func (c Cluster) Workers() []string {
	return c.Where(func(n Node) bool { return !IsControlPlane(n.Name) })
}

// ControlPlanes returns the control planes.
func (c Cluster) ControlPlanes() []string {
	return c.Where(func(n Node) bool { return IsControlPlane(n.Name) })
}

func (c Cluster) member(name string) Node {
	if i := slices.IndexFunc(c.Members, func(n Node) bool { return n.Name == name }); i >= 0 {
		return c.Members[i]
	}
	return Node{}
}

// Zone returns a node's zone.
func (c Cluster) Zone(node string) string { return c.member(node).Zone }

// Zones returns the names of all zones, sorted.
func (c Cluster) Zones() (zones []string) {
	for _, node := range c.Members {
		zones = append(zones, node.Zone)
	}
	slices.Sort(zones)
	return slices.Compact(zones)
}

// Container returns the name that a node has in Docker and in Kubernetes.
func (c Cluster) Container(node string) string { return c.member(node).Container }

// Containers returns [Cluster.Container] for each of the nodes.
func (c Cluster) Containers(nodes []string) []string {
	names := make([]string, len(nodes))
	for i, node := range nodes {
		names[i] = c.Container(node)
	}
	return names
}

// Node is the inverse of [Cluster.Container]. Any other name comes back as it is.
func (c Cluster) Node(container string) string {
	if found := c.Where(func(n Node) bool { return n.Container == container }); container != "" && found != nil {
		return found[0]
	}
	return container
}

// Network returns the name of the cluster's Docker network. It follows from the ID alone, so the
// state knows it before it exists, and being on it proves that a node is this lab's.
func (c Cluster) Network() string { return NetworkPrefix + c.ID }

// Label returns the Docker label of the network and the agents that belong to the cluster.
func (c Cluster) Label() string { return "vlab.cluster=" + c.ID }

// Without returns the nodes other than some.
func Without(nodes []string, unwanted ...string) []string {
	return slices.DeleteFunc(slices.Clone(nodes), func(node string) bool { return slices.Contains(unwanted, node) })
}
