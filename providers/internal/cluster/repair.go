package cluster

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	kind "sigs.k8s.io/kind/pkg/cluster"

	"vlab/internal/atomicfile"
	"vlab/internal/cluster"
	"vlab/internal/docker"
	"vlab/internal/kube"
	"vlab/internal/wait"
	"vlab/plan"
)

// repair brings an existing cluster to its arguments, and does only what it finds undone.
func (p Provider) repair(ctx context.Context, task *plan.Task) error {
	c := resourceOf(task.Resource)
	err := p.revive(ctx, c, task.Doing)
	if err == nil {
		err = p.settle(ctx, c)
	}
	// A time-out is the cluster's own failure. Any other error may be Docker's, and may pass.
	if timeout := new(*wait.Timeout); errors.As(err, timeout) || errors.Is(err, errDisplaced) {
		return &plan.Spoiled{Addr: c.Addr, Err: fmt.Errorf("it does not come back: %w", err)}
	}
	return err
}

var errDisplaced = errors.New("Docker gives its nodes other addresses than their certificates name") //nolint:staticcheck // a name

// revive returns when all nodes run and are known to an API server that answers.
func (p Provider) revive(ctx context.Context, c resource, doing func(string)) error {
	started, err := p.start(ctx, c, doing)
	if err != nil {
		return err
	}
	// An undo may need the API server. One that is only booting cannot be what the fault has stopped.
	if !slices.Contains(started, c.Container(cluster.ControlPlane)) {
		if err := p.Host.Tidy(ctx, c.Cluster); err != nil {
			return err
		}
	}
	client, err := p.client(c)
	if err != nil {
		return err
	}
	var nodes map[string]*corev1.Node
	err = wait.Until(ctx, 2*time.Minute, "the API server", func() (err error) {
		nodes, err = client.Nodes(ctx)
		return err
	})
	if err != nil {
		return err
	}
	for _, name := range c.Containers(c.Nodes()) {
		// A kubelet registers its node only when it starts.
		if nodes[name] == nil {
			doing("registering " + c.Node(name))
			if _, err := p.Host.Docker.Exec(ctx, name, nil, "systemctl", "restart", "kubelet"); err != nil {
				return err
			}
		}
	}
	return p.awaitHeartbeats(ctx, c, started)
}

// start runs the containers that are stopped, each at its own address, and returns their names.
func (p Provider) start(ctx context.Context, c resource, doing func(string)) (started []string, err error) {
	if err := p.Host.RemoveAgents(ctx, c.Cluster); err != nil {
		return nil, err
	}
	found, err := p.inspect(ctx, c)
	if err != nil {
		return nil, err
	}
	// A router that was started before the nodes has the address of one. Its own step starts it again.
	if router := c.RouterContainer(); slices.ContainsFunc(found.containers, func(node docker.Container) bool { return overlap(found.addresses[router], home(c, node.Name)) }) {
		if err := p.Host.Docker.Stop(ctx, router); err != nil {
			return nil, err
		}
	}
	displaced := found.displaced(c)
	if len(displaced) > 0 {
		doing("stopping the nodes that have new addresses")
		if err := p.Host.Docker.Stop(ctx, displaced...); err != nil {
			return nil, err
		}
	}
	// Docker gives out the lowest free address, so this order gives each its own again, in both families.
	slices.SortFunc(found.containers, func(a, b docker.Container) int {
		return slices.CompareFunc(home(c, a.Name), home(c, b.Name), netip.Addr.Compare)
	})
	for _, container := range found.containers {
		if slices.Contains(displaced, container.Name) {
			container.State = "exited"
		}
		if !container.Running() {
			doing("starting " + c.Node(container.Name))
			if err := p.Host.Docker.Start(ctx, container); err != nil {
				return nil, err
			}
			started = append(started, container.Name)
		}
	}
	if len(started) == 0 {
		return nil, nil
	}
	if found, err = p.inspect(ctx, c); err == nil && len(found.displaced(c)) > 0 {
		err = errDisplaced
	}
	return started, err
}

// awaitHeartbeats waits for a sign of life from nodes that have just started, because Ready may be
// left over from before they stopped.
func (p Provider) awaitHeartbeats(ctx context.Context, c resource, containers []string) error {
	if len(containers) == 0 {
		return nil
	}
	conn, err := p.Host.Connect(ctx, c.Cluster)
	if err != nil {
		return err
	}
	defer conn.Close()
	heartbeat := func(name string) string { return conn.Heartbeat(c.Node(name)).Version }
	before := map[string]string{}
	for _, name := range containers {
		if c.Node(name) != name { // a load balancer has none
			before[name] = heartbeat(name)
		}
	}
	return wait.Until(ctx, 2*time.Minute, "the nodes", func() error {
		for name, version := range before {
			if heartbeat(name) == version {
				return fmt.Errorf("the kubelet of %q is silent", c.Node(name))
			}
		}
		return nil
	})
}

// client opens the cluster's kubeconfig, which it fetches again if it is lost.
func (p Provider) client(c resource) (*kube.Client, error) {
	path := p.Host.Kubeconfig(c.Cluster)
	if client, err := kube.New(path); err == nil {
		return client, nil
	}
	content, err := kind.NewProvider(kind.ProviderWithDocker()).KubeConfig(realName.Get(c.Computed), false)
	if err == nil {
		err = atomicfile.Write(path, []byte(content), 0o600)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot restore the kubeconfig: %w", err)
	}
	return kube.New(path)
}
