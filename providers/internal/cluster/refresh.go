package cluster

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"sync"

	"al.essio.dev/pkg/shellescape"
	"golang.org/x/sync/errgroup"

	"vlab/internal/docker"
	"vlab/internal/kube"
	"vlab/internal/phrase"
	"vlab/plan"
	"vlab/providers/internal/attr"
)

// Refresh implements [plan.Provider].
func (p Provider) Refresh(ctx context.Context, r *plan.Resource, state *plan.Lab) (plan.Drift, error) {
	c := resourceOf(r)
	// The refresh of a kube_vip will ask the nodes for their images, which is the slowest part of a plan. It starts now,
	// unless the user has chosen the cluster's name: containers of that name may be someone else's.
	var survey sync.WaitGroup
	defer survey.Wait()
	if !name.IsSet(c.Args) && slices.ContainsFunc(state.Residents(r.Addr), func(r *plan.Resource) bool { return r.Addr.Type == attr.KubeVIPType }) {
		survey.Go(func() { _ = p.Host.Images.Survey(ctx, c.ID, c.Containers(c.Nodes())) }) // it fails only with ctx
	}
	found, err := p.inspect(ctx, c)
	if err == nil && len(found.containers) == 0 {
		err = p.checkEngine(ctx, c)
	}
	if err != nil {
		return plan.Drift{}, err
	}
	moved, err := p.imageMoved(ctx, c, found)
	if err != nil {
		return plan.Drift{}, err
	}
	drift := found.drift(c)
	if moved && (drift.Repair == plan.Keep || drift.Repair == plan.Update) {
		return plan.Drift{Repair: plan.Replace, Reason: nodeImage.Get(c.Args) + " has other content"}, nil
	}
	if drift.Repair != plan.Keep {
		return drift, nil
	}
	drift = p.askKubernetes(ctx, c)
	if p.Host.Journal(c.Cluster).Exists() {
		drift.Repair, drift.Reason, drift.Only = plan.Update, "vlab was stopped during a fault, whose undo must be finished", nil
	}
	return drift, context.Cause(ctx)
}

// inspection is a cluster as Docker sees it.
type inspection struct {
	containers []docker.Container
	// addresses has those of all running containers on the network, and is nil if that is gone.
	addresses map[string][]netip.Addr
}

func (p Provider) inspect(ctx context.Context, c resource) (s inspection, err error) {
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		s.containers, err = p.Host.Containers(ctx, c.Cluster)
		return err
	})
	group.Go(func() error {
		network, err := p.Host.OwnNetwork(ctx, c.Cluster)
		s.addresses = network.Addresses
		return err
	})
	err = group.Wait()
	return s, err
}

// checkEngine keeps a change of Docker's context from passing for a deletion.
func (p Provider) checkEngine(ctx context.Context, c resource) error {
	info, err := p.Host.Docker.Info(ctx)
	if made := engine.Get(c.Computed); err == nil && made != "" && made != info.ID {
		err = fmt.Errorf("it was made on another Docker engine. Switch back to that, or if that is gone for good, run vlab state rm %s",
			shellescape.Quote(c.Addr.String()))
	}
	return err
}

func (s inspection) has(name string) bool {
	return slices.ContainsFunc(s.containers, func(container docker.Container) bool { return container.Name == name })
}

// displaced returns the containers that run, but not at their own address.
func (s inspection) displaced(c resource) (names []string) {
	for _, container := range s.containers {
		if now, running := s.addresses[container.Name]; running && !isHome(c, container.Name, now) {
			names = append(names, container.Name)
		}
	}
	return names
}

func (s inspection) drift(c resource) plan.Drift {
	replace := func(format string, args ...any) plan.Drift {
		return plan.Drift{Repair: plan.Replace, Reason: fmt.Sprintf(format, args...)}
	}
	down := func(nodes []string, problem string) plan.Drift {
		for i, name := range nodes {
			nodes[i] = c.Node(name)
		}
		slices.Sort(nodes)
		return plan.Drift{Repair: plan.Update, Down: true, Reason: problem + ": " + phrase.And(phrase.Quoted(nodes))}
	}
	if len(s.containers) == 0 {
		return plan.Drift{Repair: plan.Create, Reason: "it was deleted outside vlab"}
	}
	for _, node := range c.Nodes() {
		if !s.has(c.Container(node)) {
			return replace("its node %q was deleted outside vlab, and kind cannot add one", node)
		}
	}
	if s.addresses == nil {
		return replace("its network was deleted outside vlab, so its nodes cannot start")
	}
	var stopped []string
	for _, container := range s.containers {
		if !container.Running() {
			stopped = append(stopped, container.Name)
		}
		for other, taken := range s.addresses {
			if overlap(taken, home(c, container.Name)) && !s.has(other) && !isProbe(c, other) {
				return replace("its node %q cannot come back, because the container %s has its address", c.Node(container.Name), other)
			}
		}
	}
	switch displaced := s.displaced(c); {
	case len(stopped) > 0:
		return down(stopped, "nodes are not running")
	case len(displaced) > 0:
		return down(displaced, "nodes came back with new addresses")
	default:
		return plan.Drift{}
	}
}

func isProbe(c resource, container string) bool {
	return strings.HasPrefix(container, c.Network()+"-")
}

// askKubernetes looks at a cluster whose containers are in order.
func (p Provider) askKubernetes(ctx context.Context, c resource) plan.Drift {
	client, err := kube.New(p.Host.Kubeconfig(c.Cluster))
	if err != nil {
		return plan.Drift{Repair: plan.Update, Down: true, Reason: "its kubeconfig is missing or damaged"}
	}
	nodes, err := client.Nodes(ctx)
	if err != nil {
		return plan.Drift{Repair: plan.Update, Down: true, Reason: "its API server does not answer: " + err.Error()}
	}
	var edited []string
	for _, name := range c.Nodes() {
		node := nodes[c.Container(name)]
		if node == nil {
			return plan.Drift{Repair: plan.Update, Reason: fmt.Sprintf("its node %q was deleted from Kubernetes outside vlab", name)}
		}
		if mislabelled(node, labeller(c, name)) {
			edited = append(edited, name)
		}
	}
	if edited == nil {
		return plan.Drift{}
	}
	return plan.Drift{Repair: plan.Update, Only: []string{worker.Name}, Reason: "labels or taints were edited outside vlab on " + phrase.And(phrase.Quoted(edited))}
}
