// Package session sets an experiment up on a live cluster, and gives a run its real parts.
package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"sync"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"

	"vlab/internal/agent"
	"vlab/internal/balancer"
	"vlab/internal/cluster"
	"vlab/internal/experiment"
	"vlab/internal/fault"
	"vlab/internal/fleet"
	"vlab/internal/host"
	"vlab/internal/kube"
	"vlab/internal/monitor"
	"vlab/internal/run"
	"vlab/internal/workload"
)

const dnsPort = 53

// session is an experiment whose workload and agents are up. They stay up from run to run.
type session struct {
	e        experiment.Experiment
	host     *host.Host
	conn     *cluster.Conn
	monitor  *monitor.Monitor
	agents   *fleet.Fleet
	workload *workload.Workload
	// driver is nil without a VIP.
	driver balancer.Driver
	// hit has the UID of each pod in a [fault.Injection], and of its Deployment.
	hit sync.Map
	// addresses has where the clients connect, and clients the pods of those that have one, as they were when they became ready.
	addresses []netip.Addr
	clients   []*corev1.Pod
}

// With sets an experiment up, lends its runner to use, and takes it down again. However use ends,
// no fault and no agent is left.
func With(ctx context.Context, h *host.Host, e experiment.Experiment, doing func(string), use func(context.Context, *run.Runner) error) (err error) {
	// The clean-up needs the connection and the agents after ctx is done.
	lasting, release := context.WithCancel(context.WithoutCancel(ctx))
	defer release()
	connected := context.AfterFunc(ctx, release)
	conn, err := h.Connect(lasting, e.Cluster, e.Scenario.Nodes()...)
	if !connected() || err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	s := &session{e: e, host: h, conn: conn, monitor: monitor.New(e.ClientNames()), workload: workload.New(e.Workload, conn, e.VIP, e.Scenario[0].Nodes)}
	s.agents = fleet.New(lasting, h, e, s.monitor, abort)
	defer func() {
		doing("cleaning up")
		err = errors.Join(err, s.close(lasting))
	}()

	doing("starting the workload and the clients")
	if err := s.open(ctx, doing); err != nil {
		return err
	}
	return use(ctx, run.NewRunner(s.e, run.Parts{
		Cluster: withPods{newNodes(s)}, Workload: s.workload, Balancer: s.driver, Agents: s.agents,
		Faults: s, Watches: newWatches(s), Taps: newTaps(s), Journal: h.Journal(e.Cluster), Monitor: s.monitor,
	}))
}

func (s *session) open(ctx context.Context, doing func(string)) (err error) {
	if err := s.conn.AwaitCNI(ctx); err != nil {
		return err
	}
	if s.e.VIP != nil {
		if s.driver, err = s.e.VIP.Open(ctx, balancer.Env{Conn: s.conn, Monitor: s.monitor, Agents: s.agents, Service: s.workload}); err != nil {
			return err
		}
	}
	inPods := s.e.Clients.Any(experiment.Group.InPods)
	if inPods {
		if err := s.createClients(ctx); err != nil {
			return err
		}
	}
	group, starting := errgroup.WithContext(ctx)
	group.Go(func() error { return s.agents.Start(starting) })
	group.Go(func() (err error) {
		s.addresses, err = s.workload.Deploy(starting, s.host.Images)
		return err
	})
	if err := group.Wait(); err != nil {
		return err
	}
	if inPods {
		if err := s.enterClients(ctx); err != nil {
			return err
		}
	}
	if err := s.checkInjection(); err != nil {
		return err
	}
	s.e.Workload = s.workload.Spec // it has counted a user's replicas
	for _, step := range s.e.Scenario {
		if step.Prepare == nil {
			continue
		}
		doing("preparing the fault")
		if err := step.Prepare(ctx, s.env(fault.Moment{Doing: doing})); err != nil {
			return err
		}
	}
	if err := s.watchRules(ctx); err != nil {
		return err
	}
	return s.agents.Load(ctx, s.addresses, s.load)
}

// load adds to a client's requests what only the live cluster tells.
func (s *session) load(ctx context.Context, c experiment.Client) (agent.Load, error) {
	load, target := c.Group.Load, netip.AddrPortFrom(s.addresses[c.Family], uint16(s.workload.ServicePort(c.Group.Port)))
	load.Address, load.IPv6 = target.String(), target.Addr().Is6()
	switch {
	case s.e.Workload.None:
		ca, err := kube.CA(s.host.Kubeconfig(s.e.Cluster))
		load.TLS = &agent.TLS{CA: ca, ServerName: "kubernetes"}
		return load, err
	case c.Group.ByName:
		dns, err := s.conn.Client.ClusterDNS(ctx)
		name := s.workload.Name()
		load.Address = net.JoinHostPort(name.Name+"."+name.Namespace+".svc.cluster.local", strconv.Itoa(int(target.Port())))
		load.DNS = netip.AddrPortFrom(dns, dnsPort).String()
		return load, err
	}
	return load, nil
}

// close stops the agents, on which they undo the faults that are still in place. Whatever they leave,
// the host's own tidying finishes.
func (s *session) close(ctx context.Context) error {
	s.agents.Stop()
	if err := s.host.Tidy(ctx, s.e.Cluster); err != nil {
		return err
	}
	if s.clients != nil {
		if err := s.conn.Client.RemoveClients(ctx); err != nil {
			return err
		}
	}
	if err := s.workload.Remove(ctx); err != nil {
		return fmt.Errorf("cannot remove the workload: %w", err)
	}
	if s.driver == nil {
		return nil
	}
	return s.driver.Close(ctx)
}
