package kubevip

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"vlab/internal/agent"
	"vlab/internal/balancer"
	"vlab/internal/bgp"
	"vlab/internal/record"
	"vlab/internal/wait"
)

// How gobgp, which kube-vip embeds, opens a session.
const (
	// idleHold is its pause after a lost session, and idleAfterReset that after one which its own BFD has ended.
	idleHold, idleAfterReset = 5 * time.Second, 30 * time.Second
	// connectRetry is the longest from one attempt to the next: 9 s for an answer, and a pause that was up to 19 s before gobgp 4.
	connectRetry = 28 * time.Second
)

// Reconnect returns the longest that kube-vip waits before it opens a lost session anew.
func Reconnect(withBFD bool) time.Duration {
	if withBFD {
		return idleAfterReset + connectRetry
	}
	return idleHold + connectRetry
}

// ecmpDriver implements [balancer.Driver] under BGP without an election.
type ecmpDriver struct {
	*bgp.Driver
	install Install
}

// Reset first replaces the pods that have restarted, as under an election.
func (d ecmpDriver) Reset(ctx context.Context, run *record.Run, atRest func(since agent.Time) error) error {
	mover := NewMover(d.Conn, d.install, d.Service.Name())
	if err := mover.Move(ctx); err != nil {
		return err
	}
	return mover.explain(ctx, d.Driver.Reset(ctx, run, atRest))
}

// awaitSessions returns when each of some nodes is connected to the router in every family. No route tells that of a
// standby, which could otherwise win the Lease and not be heard.
func (m *Mover) awaitSessions(ctx context.Context, nodes []string) error {
	if m.vip.BGP == nil {
		return nil
	}
	const established = ":00B3 01 " // the remote port 179, and the state
	waiting := slices.Clone(nodes)
	connected := func() error {
		for ; len(waiting) > 0; waiting = waiting[1:] {
			sockets, err := m.conn.Docker.Exec(ctx, m.conn.Cluster.Container(waiting[0]), nil, "sh", "-c", "cat /proc/net/tcp*")
			if err != nil {
				return wait.Hopeless(err)
			}
			if strings.Count(sockets, established) < len(m.vip.Addresses) {
				return fmt.Errorf("kube-vip on %q is not connected to the router", waiting[0])
			}
		}
		return nil
	}
	return m.explain(ctx, wait.Poll(ctx, m.vip.BGP.Reconnect+balancer.Margin, "the BGP sessions", m.whileSound(ctx, connected)))
}

// routed implements [medium] with the router's routes.
type routed struct{ *bgp.Driver }

func (r routed) claimants() []string { return r.Owners() }

func (r routed) reaches(node string) bool {
	return !slices.ContainsFunc(r.Monitor.Routes(), func(hops []string) bool { return !slices.Contains(hops, node) })
}

func (r routed) heldAlone(node string) (since agent.Time, err error) {
	switch {
	case !r.reaches(node):
		return 0, fmt.Errorf("%q has the Lease, and the router has no route to the VIP through it", node)
	case len(r.claimants()) > 1:
		return 0, errors.New("the router also sends the VIP's traffic to a node without the Lease")
	}
	return r.Monitor.Rerouted(), nil
}
