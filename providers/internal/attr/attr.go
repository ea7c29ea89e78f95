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
		"The image of the nodes, which sets the Kubernetes version. The default is `VLAB_NODE_IMAGE`, or else kind's.").Replaces()
	ProxyMode = schema.Enum("kube_proxy_mode", "How kube-proxy forwards Services. With `none`, a manifest brings what replaces it.", cluster.ProxyModes()...).
			Default("iptables").Replaces()
	KubeadmPatches = schema.Strings("kubeadm_patches", "Merge patches for kubeadm's configuration, as YAML with a `kind` and no `apiVersion`.").
			Replaces().Secret()
	Labels     = schema.Map("labels", "Labels for the node.", schema.String)
	Taints     = schema.Strings("taints", "Taints for the node, each as `key=value:Effect` or `key:Effect`.")
	Nodes      = schema.Strings("nodes", "The short names of the nodes: control planes, then workers as written.")
	Zones      = schema.Map("zones", "The zone of each node.", schema.String)
	Containers = schema.Map("containers", "The name of each node in Docker and in Kubernetes.", schema.String)
	Subnet     = schema.String("subnet", "The subnet of the cluster's own Docker network. With both families, it is that of IPv4.")
	IPv6Subnet = schema.String("ipv6_subnet", "The IPv6 subnet of that network, or empty if it has none.")
	// Family has no stored default, so that a state from before it stays as it is.
	Family = schema.Enum("ip_family", "The versions of IP that nodes, pods and Services have. The default is `ipv4`.",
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
	Address        = schema.String("address", "The VIP. With both families, it is that of IPv4.")
	IPv6Address    = schema.String("ipv6_address", "The VIP in IPv6, or empty if it has none.")
	APIAddress     = schema.String("api_address", "The API server's VIP, or empty if it has none.")
	APIIPv6Address = schema.String("api_ipv6_address", "The API server's VIP in IPv6, or empty if it has none.")
	Rendered       = schema.String("rendered", "The SHA-256 of the objects that its chart renders, or empty without one.")
	ImageSource    = schema.String("image_source", "The ref or the file that the image comes from.")
)

// LocalServices is computed for a manifest.
var LocalServices = schema.Strings("local_services", "Its Services with the `externalTrafficPolicy` `Local`, each as `namespace/name`.")

// The sources of an image block, of which it has one.
var (
	ImageRef     = schema.String("ref", "An image that Docker has, or else pulls.").Check(images.CheckRef)
	ImageArchive = schema.String("archive", "A file from `docker save`, or an OCI layout in a tar file. It may be gzipped.")
	ImageBinary  = schema.String("binary", "A static Linux executable, which becomes the entry point of an otherwise empty image.")
	ImageBuild   = schema.String("build", "A folder for `docker build`. It is sent without `.vlab/`, `.git`, the lab's HCL and what `.dockerignore` lists.")
)

// Dockerfile goes with [ImageBuild].
var Dockerfile = schema.String("dockerfile", "The Dockerfile, by its path from the folder of `build`. The default is `Dockerfile`.")

// Content is computed for an image block, and for each block that runs an image.
var Content = schema.String("content", "The SHA-256 that identifies the image's content.")

// Generation is computed for an image block.
var Generation = schema.String("generation", "Empty at first. It changes when a `build` is repeated on another base image, or by `-replace`.")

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
