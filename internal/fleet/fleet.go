// Package fleet runs an experiment's agents: one outside the cluster, one beside each node and the router, and one for each client.
package fleet

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"vlab/internal/agent"
	"vlab/internal/docker"
	"vlab/internal/experiment"
	"vlab/internal/host"
	"vlab/internal/images"
	"vlab/internal/monitor"
)

// Fleet is safe for concurrent use once it has started. Its methods take [monitor.Outside] for a node.
type Fleet struct {
	e       experiment.Experiment
	host    *host.Host
	monitor *monitor.Monitor
	// lasting outlives an interrupt, so that agents end only through [Fleet.Stop]. died is told if one ends before, or cannot do its work.
	lasting context.Context
	died    func(error)
	image   string
	routing routing

	clients []*client
	// addresses has where the clients connect, in each family.
	addresses []netip.Addr

	mu sync.Mutex
	// all has every agent that was started.
	all   []*remote
	nodes map[string]node
	// neighbours has the agents that find the VIP's MAC for outside clients: the clients, or their router's.
	neighbours []*remote
	// reconnected is when the clients last emptied their pools.
	reconnected agent.Time
	// router is the agent beside it, if there is one.
	router *remote
	// taps has the agents that capture, and captured takes their packets.
	taps     []*remote
	captured func(tap string, packets []agent.Packet)
}

type node struct {
	*remote
	addresses []netip.Addr
}

// New returns a fleet without agents. They will report to the monitor, and run for as long as lasting does at most.
func New(lasting context.Context, h *host.Host, e experiment.Experiment, m *monitor.Monitor, died func(error)) *Fleet {
	return &Fleet{e: e, host: h, monitor: m, lasting: lasting, died: died, nodes: map[string]node{}}
}

// Start launches all agents. The clients send nothing until [Fleet.Load].
func (f *Fleet) Start(ctx context.Context) (err error) {
	if f.image, err = f.host.Images.Provide(ctx, images.Agent(), f.e.Cluster.ID); err != nil {
		return err
	}
	if f.routing, err = f.findRoutes(ctx); err != nil {
		return err
	}
	if err := f.startHosts(ctx); err != nil || f.e.Router == nil {
		return err
	}
	return f.startAtRouter(ctx)
}

func (f *Fleet) startHosts(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, name := range append(f.e.Cluster.Nodes(), monitor.Outside) {
		group.Go(func() error { return f.startAt(ctx, name) })
	}
	for _, wanted := range f.e.EachClient() {
		c := &client{Client: wanted}
		f.clients = append(f.clients, c)
		group.Go(func() (err error) {
			c.remote, err = f.startClient(ctx, wanted)
			return err
		})
	}
	return group.Wait()
}

// startAt launches the agent of a node or the one outside, and has it watch the VIP.
func (f *Fleet) startAt(ctx context.Context, name string) error {
	spec := docker.Spec{Beside: f.e.Cluster.Container(name), Control: true}
	if name == monitor.Outside {
		spec = docker.Spec{Network: f.e.Cluster.Network(), NetAdmin: true}
	}
	r, err := f.launch(ctx, name, spec)
	if err != nil {
		return err
	}
	addresses, err := r.addresses(ctx)
	if err != nil {
		return err
	}
	f.mu.Lock()
	f.nodes[name] = node{r, addresses}
	f.mu.Unlock()
	if err := r.addRoutes(ctx, f.routing.outward); err != nil {
		return err
	}
	if name == monitor.Outside {
		if _, err := r.call(ctx, agent.Call{SampleCPU: true}); err != nil {
			return err
		}
	}
	for _, vip := range f.vips() {
		watch := agent.Call{Watch: vip.String()}
		if name == monitor.Outside {
			watch = agent.Call{Sniff: vip.String()}
		}
		if _, err := r.call(ctx, watch); err != nil {
			return err
		}
	}
	return nil
}

func (f *Fleet) vips() []netip.Addr {
	if f.e.VIP == nil {
		return nil
	}
	return f.e.VIP.Addresses
}

func (r *remote) addresses(ctx context.Context) ([]netip.Addr, error) {
	reply, err := r.call(ctx, agent.Call{Survey: true})
	if err != nil {
		return nil, err
	}
	return reply.Survey.IPs, nil
}

// launch starts an agent and waits for its first answer.
func (f *Fleet) launch(ctx context.Context, name string, spec docker.Spec) (*remote, error) {
	role := "probe"
	if spec.Control {
		role = "node"
	}
	spec.Name, spec.Image, spec.Label, spec.Args = f.e.Cluster.Network()+"-"+role+"-"+name, f.image, f.e.Cluster.Label(), append(spec.Args, "agent")
	container, err := f.host.Docker.Attach(f.lasting, spec)
	if err != nil {
		return nil, err
	}
	r := newRemote(name, container, f.see)
	f.mu.Lock()
	f.all = append(f.all, r)
	f.mu.Unlock()
	go func() {
		<-r.gone
		if !r.doomed.Load() {
			f.died(r.err)
		}
	}()
	_, err = r.call(ctx, agent.Call{})
	return r, err
}

func (f *Fleet) node(name string) node {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.nodes[name]
}

// Addresses returns a node's own in each family, IPv4 first.
func (f *Fleet) Addresses(node string) []netip.Addr { return f.node(node).addresses }

// Try calls the agent on a node. If the work fails, the reply says so.
func (f *Fleet) Try(ctx context.Context, node string, call agent.Call) (agent.Reply, error) {
	return f.node(node).try(ctx, call)
}

// Call is like [Fleet.Try], and work that fails is an error.
func (f *Fleet) Call(ctx context.Context, node string, call agent.Call) (agent.Reply, error) {
	return f.node(node).call(ctx, call)
}

// PowerCycle kills a node and starts it again, and returns when it was started. That ends all faults on it.
func (f *Fleet) PowerCycle(ctx context.Context, name string) (started agent.Time, err error) {
	old := f.node(name)
	old.doomed.Store(true) // it shares the node's processes
	if err := f.host.Docker.PowerCycle(ctx, f.e.Cluster.Container(name)); err != nil {
		return 0, err
	}
	select {
	case <-old.gone:
	case <-ctx.Done():
		return 0, context.Cause(ctx)
	}
	started = f.monitor.Now()
	for _, vip := range f.vips() {
		f.monitor.See(name, agent.Message{At: started, IPv6: vip.Is6(), Claim: &agent.Claim{MAC: f.monitor.MAC(name)}})
	}
	if err := f.startAt(ctx, name); err != nil {
		return 0, err
	}
	if now := f.Addresses(name); !slices.Equal(now, old.addresses) {
		return 0, fmt.Errorf("Docker gave the node %q the address %s in place of %s: apply again to repair that", name, now, old.addresses) //nolint:staticcheck // a name
	}
	_, err = f.Call(ctx, name, agent.Call{Run: &agent.Action{Command: []string{"rm", "-rf", agent.MarkDir}}})
	return started, err
}

// Stop ends the agents, which first undo the faults that are still in place. It does not wait for ever.
func (f *Fleet) Stop() {
	for _, r := range f.all {
		r.stop()
	}
	patience, cancel := context.WithTimeout(f.lasting, 15*time.Second)
	defer cancel()
	for _, r := range f.all {
		select {
		case <-r.gone:
		case <-patience.Done():
		}
	}
}
