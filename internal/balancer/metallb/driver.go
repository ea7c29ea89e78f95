package metallb

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"vlab/internal/agent"
	"vlab/internal/balancer"
	"vlab/internal/cluster"
	"vlab/internal/phrase"
)

// driver implements [balancer.Driver] for layer 2. All that it knows of the VIP, it has seen from outside.
type driver struct {
	Layer2
	balancer.Env
	controls
	// succession has the nodes in the order in which they win.
	succession []string
	// began is when the recording did, and hadStandby is set if the VIP had somewhere to go then.
	began      agent.Time
	hadStandby bool
}

// controls are what the driver does to the speakers.
type controls interface {
	// allow lets only some nodes announce.
	allow(ctx context.Context, nodes []string) error
	// reunite has each speaker call those that it has given up on, as it would within a minute.
	reunite(context.Context) error
	// replace returns when a node has a new speaker. clearBackOff replaces those that have restarted, for the kubelet
	// would wait ever longer to start them again.
	replace(ctx context.Context, node string) error
	clearBackOff(context.Context) error
}

// Open implements [balancer.Balancer].
func (l Layer2) Open(_ context.Context, env balancer.Env) (balancer.Driver, error) {
	return &driver{Layer2: l, Env: env, controls: liveSpeakers{l.Install, env.Conn}, succession: l.Succession(env.Conn.Cluster)}, nil
}

// candidates returns the nodes that can serve, in the order in which they win.
func (d *driver) candidates() []string {
	return slices.DeleteFunc(slices.Clone(d.succession), func(node string) bool { return !d.Service.ServesFrom(node) })
}

func (d *driver) Record() { d.began, d.hadStandby = d.Monitor.Now(), len(d.candidates()) > 1 }

// Owners goes by the last announcement if several speakers answer, as the clients do.
func (d *driver) Owners() []string {
	answerers := d.Monitor.Answerers()
	if i := slices.IndexFunc(answerers, d.Monitor.Announces); i >= 0 {
		return answerers[i : i+1]
	}
	return answerers
}

func (d *driver) Moved(since agent.Time) bool { return d.Monitor.AnnouncerChanged() > since }

func (d *driver) Reachable(unreachable []string) error {
	if answerers := cluster.Without(d.Monitor.Answerers(), unreachable...); len(answerers) != 1 || !d.Monitor.Answers(answerers[0]) {
		return errors.New("not exactly one node answers for the VIP")
	}
	return nil
}

// Settled waits for the first in the succession, since that takes the VIP back whenever it rejoins, and may cause an
// outage then.
func (d *driver) Settled(since time.Time) error {
	candidates := d.candidates()
	if len(candidates) == 0 {
		return errors.New("no speaker's node has a replica")
	}
	if err := d.answeredBy(candidates[0]); err != nil {
		return err
	}
	// One that began with the fault's last moment has then run out, or the suspect has refuted it.
	if n := len(d.Speakers); time.Since(since) < d.probes(1)+d.suspicion(n, n) {
		return errors.New("a suspicion may still run out")
	}
	return nil
}

// answeredBy returns nil if a node alone answers for the VIP.
func (d *driver) answeredBy(node string) error {
	switch claimants, answerers := d.Monitor.Claimants(), d.Monitor.Answerers(); {
	case len(claimants) > 0:
		return fmt.Errorf("something other than MetalLB has put the VIP on an interface of %s", phrase.And(phrase.Quoted(claimants)))
	case !d.Monitor.Answers(node):
		return fmt.Errorf("the speaker on %q %w", node, errSilent)
	case len(answerers) > 1:
		return fmt.Errorf("the speakers on %s all answer for the VIP", phrase.And(phrase.Quoted(answerers)))
	}
	return d.Monitor.AnswersAlone(node)
}

var errSilent = errors.New("should have the VIP, and does not answer for it")

func (d *driver) Close(ctx context.Context) error { return d.allow(ctx, d.succession) }
