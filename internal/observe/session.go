package observe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/types"

	"vlab/internal/agent"
	"vlab/internal/docker"
	"vlab/internal/lab"
)

// Session is an experiment whose workload and probes are up. They stay up from run to run.
type Session struct {
	Experiment
	host  *lab.Host
	conn  *lab.Conn
	live  *live
	doing func(string)
	// abort ends the session's context when a probe dies.
	abort context.CancelCauseFunc

	// outside sees the network as the clients do, and is the session's clock.
	outside *remote
	// nodes has a probe on each node, and launcher starts more.
	nodes    map[string]nodeProbe
	launcher launcher
	// clients send to target, the address of the Service before backend. They last emptied their pools at reconnected.
	clients     []*remote
	target      string
	backend     backend
	reconnected agent.Time
	// sharers are the other Services that ask for the VIP.
	sharers []lab.Name

	// tried has the nodes on which the fault's undo is known to work.
	tried map[string]bool
	// rebooted has the nodes that have not reported since a power cycle.
	rebooted map[string]lastLife
	// forgiven has the restarts of each pod that no longer count towards a back-off.
	forgiven map[types.UID]int
	// hadStandby is set if the VIP had somewhere to go when the run began.
	hadStandby bool
	// unplaced is set once kube-vip may be missing on some of its nodes.
	unplaced bool

	mu     sync.Mutex // guards agents and nodes while they start
	agents []*remote
}

const outsideName = "outside"

type nodeProbe struct {
	*remote
	mac, ip string
}

// With sets an experiment up, lends the session to use, and takes it down again. However use ends,
// no fault and no probe is left.
func With(ctx context.Context, host *lab.Host, e Experiment, doing func(string), use func(context.Context, *Session) error) (err error) {
	// The clean-up needs the connection and the probes after ctx is done.
	lasting, release := context.WithCancel(context.WithoutCancel(ctx))
	defer release()
	connected := context.AfterFunc(ctx, release)
	conn, err := host.ConnectAvoiding(lasting, e.Cluster, e.Fault.Takes)
	if !connected() || err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	s := &Session{
		Experiment: e, host: host, conn: conn, doing: doing,
		nodes: map[string]nodeProbe{}, tried: map[string]bool{}, rebooted: map[string]lastLife{}, forgiven: map[types.UID]int{},
	}
	s.live = newLive(s.ClientNames())
	ctx, s.abort = context.WithCancelCause(ctx)
	defer s.abort(nil)
	defer func() { err = errors.Join(err, s.close(lasting)) }()

	doing("starting the workload and the clients")
	if err := s.open(ctx, lasting); err != nil {
		return err
	}
	s.listen()
	return use(ctx, s)
}

func (s *Session) open(ctx, lasting context.Context) error {
	var clients []*remote
	group, starting := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		s.target, err = s.deploy(starting)
		return err
	})
	group.Go(func() error {
		image, err := s.host.Images.ProvideAgent(starting, s.Cluster.ID)
		if err != nil {
			return err
		}
		launch := func(name string, spec docker.Spec) (*remote, error) {
			return s.launch(starting, lasting, name, image, spec)
		}
		s.launcher = func(name string, spec docker.Spec) (*remote, error) { return s.launch(ctx, lasting, name, image, spec) }
		group.Go(func() error { return s.startOutside(starting, launch) })
		for _, node := range s.Cluster.Nodes() {
			group.Go(func() error { return s.startOnNode(starting, launch, node) })
		}
		group.Go(func() (err error) {
			clients, err = s.launchClients(launch)
			return err
		})
		return nil
	})
	if err := group.Wait(); err != nil {
		return err
	}
	if prepare := s.Fault.Prepare; prepare != nil {
		s.doing("preparing the fault")
		if err := prepare(ctx, bench{s: s, doing: s.doing}); err != nil {
			return err
		}
	}
	if err := s.watchRules(ctx); err != nil {
		return err
	}
	if err := s.forget(ctx, "--orig-dst", s.target); err != nil { // an earlier cell's clients had the same ports
		return err
	}
	if err := s.findSharers(ctx); err != nil {
		return err
	}
	return s.startLoad(ctx, clients, s.target)
}

type launcher func(name string, spec docker.Spec) (*remote, error)

// launch starts a probe and waits for its first answer.
func (s *Session) launch(ctx, lasting context.Context, name, image string, spec docker.Spec) (*remote, error) {
	role := "probe"
	if spec.Control {
		role = "node"
	}
	spec.Name, spec.Image, spec.Label, spec.Args = s.Cluster.Network()+"-"+role+"-"+name, image, s.Cluster.Label(), append(spec.Args, "agent")
	container, err := s.host.Docker.Attach(lasting, spec)
	if err != nil {
		return nil, err
	}
	a := newAgent(name, container, s.live.see)
	s.mu.Lock()
	s.agents = append(s.agents, a)
	s.mu.Unlock()
	go func() {
		if <-a.gone; !a.doomed.Load() {
			s.abort(a.err)
		}
	}()
	_, err = a.call(ctx, agent.Call{})
	return a, err
}

func (s *Session) startOutside(ctx context.Context, launch launcher) (err error) {
	if s.outside, err = launch(outsideName, docker.Spec{Network: s.Cluster.Network()}); err != nil || s.VIP == nil {
		return err
	}
	_, err = s.outside.call(ctx, agent.Call{Sniff: s.VIP.Address()})
	return err
}

func (s *Session) startOnNode(ctx context.Context, launch launcher, node string) error {
	a, err := launch(node, docker.Spec{Beside: s.Cluster.Container(node), Control: true})
	if err != nil {
		return err
	}
	reply, err := a.call(ctx, agent.Call{Survey: true})
	if err != nil {
		return err
	}
	s.mu.Lock()
	s.nodes[node] = nodeProbe{a, reply.Survey.MAC, reply.Survey.IP}
	s.mu.Unlock()
	if s.VIP != nil {
		_, err = a.call(ctx, agent.Call{Watch: s.VIP.Address()})
	}
	return err
}

// close stops the probes, on which they undo a fault that is still in place. Whatever they leave,
// the host's own tidying finishes.
func (s *Session) close(ctx context.Context) error {
	s.doing("cleaning up")
	for _, a := range s.agents {
		a.stop()
	}
	patience, cancel := context.WithTimeout(ctx, 15*time.Second)
	defer cancel()
	for _, a := range s.agents {
		select {
		case <-a.gone:
		case <-patience.Done():
		}
	}
	if err := s.host.Tidy(ctx, s.Cluster); err != nil {
		return err
	}
	if s.unplaced {
		if err := s.mover().PlaceOn(ctx, s.VIP.Nodes()); err != nil {
			return err
		}
	}
	if err := s.undeploy(ctx); err != nil {
		return fmt.Errorf("cannot remove the workload: %w", err)
	}
	return nil
}
