// Package attr declares the attributes that one block type reads of another, and turns them into plain values.
package attr

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"vlab/internal/cluster"
	"vlab/internal/images"
	"vlab/plan"
	"vlab/schema"
)

// The names of the block types that others refer to.
const (
	ClusterType = "cluster"
	ImageType   = "image"
	KubeVIPType = "kube_vip"
	MetalLBType = "metallb"
	VIPType     = "vip"
	RouterType  = "router"
)

// KubeVIPOwner marks the objects of a kube_vip, of which a cluster has one. Those of other blocks have their resource's ID.
const KubeVIPOwner = "kube-vip"

// What others read of a cluster.
var (
	NodeImage = schema.String("node_image",
		"The image of the nodes, which sets the Kubernetes version. The default is `VLAB_NODE_IMAGE` if that variable is set, and otherwise kind's default.").Replaces()
	ProxyMode = schema.Enum("kube_proxy_mode", "How kube-proxy forwards traffic for Services. "+
		"With `none`, you install a replacement for kube-proxy with a manifest.", cluster.ProxyModes()...).
		Default("iptables").Replaces()
	KubeadmPatches = schema.Strings("kubeadm_patches", "Merge patches for kubeadm's configuration, as YAML with a `kind` and no `apiVersion`.").
			Replaces().Secret()
	Labels     = schema.Map("labels", "Labels for the node.", schema.String)
	Taints     = schema.Strings("taints", "Taints for the node, each as `key=value:Effect` or `key:Effect`.")
	Nodes      = schema.Strings("nodes", "The short names of the nodes: first the control planes, and then the workers in the order of their blocks.")
	Zones      = schema.Map("zones", "The zone of each node.", schema.String)
	Containers = schema.Map("containers", "The name of each node in Docker and in Kubernetes.", schema.String)
	Subnet     = schema.String("subnet", "The subnet of the cluster's own Docker network. For dual stack, it is the IPv4 subnet.")
	IPv6Subnet = schema.String("ipv6_subnet", "The IPv6 subnet of the cluster's Docker network, or empty if there is none.")
	// Family has no stored default, so that a state from before it stays as it is.
	Family = schema.Enum("ip_family", "The IP versions of nodes, pods and Services. `dual` is both. The default is `ipv4`.",
		string(cluster.IPv4), string(cluster.IPv6), string(cluster.Dual)).Replaces()
	NodeContent = schema.String("node_content", "The SHA-256 that identifies the content of the node image.")
)

// WorkerBlock names the nested block that has a worker's [Labels] and [Taints].
const WorkerBlock = "worker"

// ClusterOf returns the cluster of a cluster block, as far as it is known now.
func ClusterOf(r *plan.Resource) cluster.Cluster {
	patches, known := KubeadmPatches.Lookup(r.Args)
	c := cluster.Cluster{
		Addr: r.Addr, ID: r.ID, NodeImage: NodeImage.Get(r.Args), ProxyMode: ProxyMode.Get(r.Args),
		Family: cmp.Or(cluster.Family(Family.Get(r.Args)), cluster.IPv4), Patches: patches, Withheld: !known && KubeadmPatches.IsSet(r.Args),
	}
	zones, containers, reserved := Zones.Get(r.Computed), Containers.Get(r.Computed), map[string]bool{}
	for _, worker := range (&schema.Nested{Name: WorkerBlock}).All(r.Args) {
		reserved[worker.Label()] = slices.ContainsFunc(Taints.Get(worker), func(taint string) bool {
			return !strings.HasSuffix(taint, ":"+string(corev1.TaintEffectPreferNoSchedule))
		})
	}
	for _, name := range Nodes.Get(r.Computed) {
		c.Members = append(c.Members, cluster.Node{Name: name, Container: containers[name], Zone: zones[name], Reserved: reserved[name]})
	}
	return c
}

// HomeOf returns the cluster that a resource lives in.
func HomeOf(r *plan.Resource, in *plan.Lab) cluster.Cluster { return ClusterOf(in.Get(r.Args.Home())) }

// What every load balancer's block computes, beside its image's [Content].
var (
	Address        = schema.String("address", "The VIP. For dual stack, it is the IPv4 VIP.")
	IPv6Address    = schema.String("ipv6_address", "The IPv6 VIP, or empty if there is none.")
	APIAddress     = schema.String("api_address", "The API server's VIP, or empty if there is none.")
	APIIPv6Address = schema.String("api_ipv6_address", "The API server's IPv6 VIP, or empty if there is none.")
	Rendered       = schema.String("rendered", "The SHA-256 of the objects that the chart in `from` renders, or empty without a chart.")
	ImageSource    = schema.String("image_source", "The image reference or the file that the image comes from.")
)

// LocalServices is computed for a manifest.
var LocalServices = schema.Strings("local_services", "The installed Services whose `externalTrafficPolicy` is `Local`, each as `namespace/name`.")

// The sources of an image block, of which it has one.
var (
	ImageRef     = schema.String("ref", "An image reference, such as `nginx:1.27`. vlab pulls the image only if Docker does not have it.").Check(images.CheckRef)
	ImageArchive = schema.String("archive", "A file from `docker save`, or an OCI layout in a tar file. It may be gzipped.")
	ImageBinary  = schema.String("binary", "A static Linux executable, which becomes the entry point of an otherwise empty image.")
	ImageBuild   = schema.String("build", "A folder for `docker build`. "+
		"vlab leaves out `.vlab/`, `.git`, the lab's HCL files and whatever `.dockerignore` lists.")
)

// Dockerfile goes with [ImageBuild].
var Dockerfile = schema.String("dockerfile", "The path of the Dockerfile, relative to the `build` folder. The default is `Dockerfile`.")

// Content is computed for an image block, and for each block that runs an image.
var Content = schema.String("content", "The SHA-256 that identifies the image's content.")

// Generation is computed for an image block.
var Generation = schema.String("generation", "A value that tells builds apart. "+
	"It is empty at first, and changes when a `build` is repeated because of a new base image or `-replace`.")

// ImageOf returns the image of an image block.
func ImageOf(r *plan.Resource) images.Image {
	image := images.Image{Kind: images.Ref, Source: ImageRef.Get(r.Args), Content: Content.Get(r.Computed)}
	if path, ok := ImageArchive.Lookup(r.Args); ok {
		image.Kind, image.Source = images.Archive, path
	}
	if path, ok := ImageBinary.Lookup(r.Args); ok {
		image.Kind, image.Source = images.Binary, path
	}
	if path, ok := ImageBuild.Lookup(r.Args); ok {
		image.Kind, image.Source, image.Dockerfile, image.Owner = images.Build, path, Dockerfile.Get(r.Args), r.ID
		image.Generation = Generation.Get(r.Computed)
	}
	return image
}

// Chosen returns the image of an argument that takes an image block or a ref. Only a block brings a content.
func Chosen(choice schema.Choice, in *plan.Lab) images.Image {
	if choice.Ref.IsZero() {
		return images.Image{Kind: images.Ref, Source: choice.Text}
	}
	return ImageOf(in.Get(choice.Ref))
}
