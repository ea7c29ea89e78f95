package cluster

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"

	"vlab/internal/cluster"
	"vlab/internal/docker"
	"vlab/internal/host"
	"vlab/internal/images"
	"vlab/internal/wait"
	"vlab/plan"
	"vlab/providers/internal/attr"
)

func (p Provider) create(ctx context.Context, task *plan.Task) error {
	c := resourceOf(task.Resource)
	// Its own old nodes are gone by now, so any of that name are someone else's.
	if others, err := p.Host.Docker.Containers(ctx, host.KindLabel+"="+kindName(c)); err != nil {
		return err
	} else if len(others) > 0 {
		return fmt.Errorf("a kind cluster named %q exists and is not this lab's, so vlab leaves it alone: choose another name, such as %q, or remove the argument",
			kindName(c), kindName(c)+"-2")
	}

	if err := checkLoopback(ctx, c); err != nil {
		return err
	}

	task.Doing("getting " + nodeImage.Get(c.Args))
	image, err := p.Host.Images.Resolve(ctx, images.Image{Kind: images.Ref, Source: nodeImage.Get(c.Args)})
	if err != nil {
		return fmt.Errorf("%w. On a host with no registry, set node_image or VLAB_NODE_IMAGE", err)
	}
	attr.NodeContent.Set(c.Computed, image.Content)
	// The state must have what the nodes get, also after an edit since the plan.
	if diags := p.readMounts(task.Resource); diags.HasErrors() {
		return diags
	}
	subnets, err := p.Host.Docker.CreateNetwork(ctx, docker.NetworkSpec{
		Name: c.Network(), Labels: []string{c.Label(), p.Host.OwnerLabel()}, IPv6: c.Family != cluster.IPv4,
	})
	if err != nil {
		return err
	}
	if err := checkApart(c, subnets); err != nil {
		return err
	}
	path := p.Host.Kubeconfig(c.Cluster)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	info, err := p.Host.Docker.Info(ctx)
	if err != nil {
		return err
	}
	engine.Set(c.Computed, info.ID)
	realName.Set(c.Computed, kindName(c))
	noteAPIHost(c)
	kubeconfig.Set(c.Computed, path)
	noteSubnets(c, subnets)
	attr.Containers.Set(c.Computed, containers(c))
	c = resourceOf(task.Resource)

	if err := p.boot(ctx, c, task); err != nil {
		return err
	}
	if err := p.noteAddresses(ctx, c); err != nil {
		return err
	}
	task.Doing("waiting for the nodes")
	return p.settle(ctx, c)
}

// boot has kind create the cluster. That mostly waits, so the nodes take their images meanwhile.
func (p Provider) boot(ctx context.Context, c resource, task *plan.Task) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var ahead sync.WaitGroup
	defer ahead.Wait()
	var pending *wait.Pending
	defer func() { pending.End() }()
	err := p.createInChild(ctx, request{p.kindConfig(c), p.Host.Kubeconfig(c.Cluster)}, c.Network(), func(phase string) {
		pending.End()
		pending = wait.Begin(ctx, awaitedIn(phase))
		if task.Doing(phase); phase == nodesAreUp {
			ahead.Go(func() { task.Meanwhile(ctx) })
		}
	})
	if err != nil {
		cancel()
	}
	return err
}

// nodesAreUp is the first of kind's phases in which the nodes' runtimes are configured.
const nodesAreUp = "starting control-plane"

// awaitedIn says what takes the time in one of kind's phases.
func awaitedIn(phase string) string {
	switch phase {
	case "preparing nodes":
		return "the nodes' containers to boot"
	case nodesAreUp:
		return "kubeadm to start etcd and the API server"
	case "joining more control-plane nodes":
		return "the other control planes to join, one after the other"
	case "joining worker nodes":
		return "the workers to join"
	default:
		return "kind, which is " + phase
	}
}

// containers maps short names to those that kind gives, which count each role in order.
func containers(c resource) map[string]string {
	names := map[string]string{}
	workerNodes := c.Workers()
	kindWorkers := numbered("worker", len(workerNodes))
	for _, node := range c.Nodes() {
		suffix := node
		if i := slices.Index(workerNodes, node); i >= 0 {
			suffix = kindWorkers[i]
		}
		names[node] = kindName(c) + "-" + suffix
	}
	return names
}

// strictARP keeps every node from answering ARP for the VIP, as each would under IPVS.
const strictARP = "kind: KubeProxyConfiguration\nipvs:\n  strictARP: true\n"

func (p Provider) kindConfig(c resource) *v1alpha4.Cluster {
	config := &v1alpha4.Cluster{
		Name:         kindName(c),
		FeatureGates: featureGates.Get(c.Args),
		Networking: v1alpha4.Networking{
			IPFamily:          v1alpha4.ClusterIPFamily(c.Family),
			KubeProxyMode:     v1alpha4.ProxyMode(c.ProxyMode),
			DisableDefaultCNI: attr.CNI.Get(c.Args) == attr.NoCNI,
			PodSubnet:         podSubnet.Get(c.Args),
			ServiceSubnet:     serviceSubnet.Get(c.Args),
			APIServerAddress:  apiLoopback(c),
		},
		ContainerdConfigPatches: containerdPatches.Get(c.Args),
	}
	if config.Networking.KubeProxyMode == v1alpha4.IPVSProxyMode {
		config.KubeadmConfigPatches = []string{strictARP}
	}
	config.KubeadmConfigPatches = append(config.KubeadmConfigPatches, patches.Get(c.Args)...)

	var mounts []v1alpha4.Mount
	for _, m := range mount.All(c.Args) {
		mounts = append(mounts, v1alpha4.Mount{HostPath: p.Host.Path(hostPath.Get(m)), ContainerPath: nodePath.Get(m), Readonly: readOnly.Get(m)})
	}
	for _, node := range c.Nodes() {
		role := v1alpha4.WorkerRole
		if cluster.IsControlPlane(node) {
			role = v1alpha4.ControlPlaneRole
		}
		config.Nodes = append(config.Nodes, v1alpha4.Node{Role: role, Image: nodeImage.Get(c.Args), ExtraMounts: mounts})
	}
	for _, m := range port.All(c.Args) {
		config.Nodes[0].ExtraPortMappings = append(config.Nodes[0].ExtraPortMappings, v1alpha4.PortMapping{
			ListenAddress: loopback(c.Family), HostPort: int32(hostPort.Get(m)), ContainerPort: int32(nodePort.Get(m)),
			Protocol: v1alpha4.PortMappingProtocol(portProtocol.Get(m)),
		})
	}
	return config
}
