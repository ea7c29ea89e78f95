package lab

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"vlab/internal/docker"
	"vlab/internal/kube"
	"vlab/plan"
	"vlab/schema"
)

// What others read of a cluster.
var (
	NodeImage = schema.String("node_image",
		"The image of the nodes, which sets the Kubernetes version. The default is `VLAB_NODE_IMAGE`, or else kind's.").Replaces()
	ProxyMode = schema.Enum("kube_proxy_mode", "How kube-proxy forwards Services.", "iptables", "nftables", "ipvs").
			Default("iptables").Replaces()
	KubeadmPatches = schema.Strings("kubeadm_patches", "Merge patches for kubeadm's configuration, as YAML with a `kind` and no `apiVersion`.").
			Replaces().Secret()
	Taints      = schema.Strings("taints", "Taints for the node, each as `key=value:Effect` or `key:Effect`.")
	Nodes       = schema.Strings("nodes", "The short names of the nodes: control planes, then workers as written.")
	Zones       = schema.Map("zones", "The zone of each node.", schema.String)
	Containers  = schema.Map("containers", "The name of each node in Docker and in Kubernetes.", schema.String)
	Subnet      = schema.String("subnet", "The subnet of the cluster's own Docker network.")
	NodeContent = schema.String("node_content", "The SHA-256 that identifies the content of the node image.")
)

// WorkerBlock names the nested block that has a worker's [Taints].
const WorkerBlock = "worker"

// ControlPlane is the short name of the first control plane, and the start of the others'.
const ControlPlane = "control-plane"

// Cluster is a cluster resource. In a plan that creates it, only its nodes and zones are known.
type Cluster struct {
	*plan.Resource
}

// Nodes returns the short names of all nodes.
func (c Cluster) Nodes() []string { return Nodes.Get(c.Computed) }

// Workers returns the short names of the workers.
func (c Cluster) Workers() []string { return slices.DeleteFunc(c.Nodes(), IsControlPlane) }

// ControlPlanes returns the short names of the control planes.
func (c Cluster) ControlPlanes() []string {
	return slices.DeleteFunc(c.Nodes(), func(node string) bool { return !IsControlPlane(node) })
}

// IsControlPlane reports whether a short name is that of a control plane.
func IsControlPlane(node string) bool { return strings.HasPrefix(node, ControlPlane) }

// Reserved returns the workers with a taint that keeps ordinary pods off them.
func (c Cluster) Reserved() (workers []string) {
	repels := func(taint string) bool {
		return !strings.HasSuffix(taint, ":"+string(corev1.TaintEffectPreferNoSchedule))
	}
	for _, worker := range (&schema.Nested{Name: WorkerBlock}).All(c.Args) {
		if slices.ContainsFunc(Taints.Get(worker), repels) {
			workers = append(workers, worker.Label())
		}
	}
	return workers
}

// Zone returns a node's zone.
func (c Cluster) Zone(node string) string { return Zones.Get(c.Computed)[node] }

// Zones returns the names of all zones, sorted.
func (c Cluster) Zones() []string {
	return slices.Compact(slices.Sorted(maps.Values(Zones.Get(c.Computed))))
}

// Container returns the name that a node has in Docker and in Kubernetes.
func (c Cluster) Container(node string) string { return Containers.Get(c.Computed)[node] }

// Containers returns [Cluster.Container] for each of the nodes.
func (c Cluster) Containers(nodes []string) []string {
	byNode, names := Containers.Get(c.Computed), make([]string, len(nodes))
	for i, node := range nodes {
		names[i] = byNode[node]
	}
	return names
}

// Node is the inverse of [Cluster.Container]. Any other name comes back as it is.
func (c Cluster) Node(container string) string {
	for node, name := range Containers.Get(c.Computed) {
		if name == container {
			return node
		}
	}
	return container
}

// Network returns the name of the cluster's Docker network. It follows from the ID alone, so the
// state knows it before it exists, and being on it proves that a node is this lab's.
func (c Cluster) Network() string { return NetworkPrefix + c.ID }

// Label returns the Docker label of the network and the probes that belong to the cluster.
func (c Cluster) Label() string { return "vlab.cluster=" + c.ID }

// Kubeconfig returns the path of a cluster's kubeconfig.
func (h *Host) Kubeconfig(c Cluster) string { return h.Data("kubeconfigs", c.ID+".yaml") }

// Conn is a live cluster, with watches on it.
type Conn struct {
	Cluster Cluster
	Client  *kube.Client
	View    *kube.View
	// Close ends the watches.
	Close context.CancelFunc

	docker *docker.Client
}

// Connect opens a cluster for a step that holds its lock. It first removes what an earlier vlab
// may have left there when it was killed.
func (h *Host) Connect(ctx context.Context, c Cluster) (*Conn, error) {
	return h.ConnectAvoiding(ctx, c, nil)
}

// APIPort is where each control plane's API server listens.
const APIPort = 6443

// ConnectAvoiding is like [Host.Connect], for a step that will break some nodes. A load balancer
// might pin the watches to one of those, so they go straight to another control plane if there is one.
func (h *Host) ConnectAvoiding(ctx context.Context, c Cluster, broken []string) (_ *Conn, err error) {
	if err := h.Tidy(ctx, c); err != nil {
		return nil, err
	}
	var address string
	spared := slices.DeleteFunc(c.ControlPlanes(), func(node string) bool { return slices.Contains(broken, node) })
	if len(spared) > 0 && len(spared) < len(c.ControlPlanes()) {
		if address, err = h.Docker.Published(ctx, c.Container(spared[0]), APIPort); err != nil {
			return nil, err
		}
	}
	client, err := kube.NewAt(h.Kubeconfig(c), address)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	view, err := client.Watch(ctx)
	if err != nil {
		cancel()
		return nil, fmt.Errorf("cannot reach %s: %w", c.Addr, err)
	}
	return &Conn{c, client, view, cancel, h.Docker}, nil
}
