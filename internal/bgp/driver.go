package bgp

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
	"vlab/internal/record"
	"vlab/internal/wait"
)

// restLimit bounds the wait for rest, beside the time that a speaker may take to reconnect.
const restLimit = time.Minute

// Driver implements [balancer.Driver] for speakers of which all that can serve advertise the VIP.
type Driver struct {
	balancer.Env
	Timers
	// Nodes have a speaker.
	Nodes []string

	// began is when the recording did, and first has the next hops then.
	began time.Time
	first []string
}

// wanted returns the nodes that should advertise.
func (d *Driver) wanted() []string {
	return slices.DeleteFunc(slices.Sorted(slices.Values(d.Nodes)), func(node string) bool { return !d.Service.ServesFrom(node) })
}

// complete returns nil if each route leads to exactly the nodes that should advertise.
func (d *Driver) complete() error {
	wanted := d.wanted()
	for _, hops := range d.Monitor.Routes() {
		switch missing, extra := cluster.Without(wanted, hops...), cluster.Without(hops, wanted...); {
		case len(missing) > 0:
			return fmt.Errorf("the router has no route to the VIP through %s", phrase.And(phrase.Quoted(missing)))
		case len(extra) > 0:
			return fmt.Errorf("the router sends the VIP's traffic to %s, which should not advertise it", phrase.And(phrase.Quoted(extra)))
		case len(hops) == 0:
			return errors.New("the router has no route to the VIP")
		}
	}
	return nil
}

// Reset implements [balancer.Driver]. It only waits: a speaker that stays away has failed the run before.
func (d *Driver) Reset(ctx context.Context, _ *record.Run, atRest func(since agent.Time) error) error {
	return wait.Until(ctx, restLimit+d.Reconnect, "rest", func() error {
		if err := d.complete(); err != nil {
			return err
		}
		return atRest(d.Monitor.Rerouted())
	})
}

// Record implements [balancer.Driver]. The monitor opens the recording with the routes.
func (d *Driver) Record() { d.began, d.first = time.Now(), d.Owners() }

// Owners implements [balancer.Driver].
func (d *Driver) Owners() []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(d.Monitor.Routes()...))))
}

// Moved implements [balancer.Driver].
func (d *Driver) Moved(since agent.Time) bool { return d.Monitor.Withdrawn() > since }

// Reachable implements [balancer.Driver].
func (d *Driver) Reachable(unreachable []string) error {
	for _, hops := range d.Monitor.Routes() {
		if len(hops) == 0 || len(cluster.Without(hops, unreachable...)) < len(hops) {
			return errors.New("the route to the VIP is missing, or leads to a node that is cut off")
		}
	}
	return nil
}

// Settled implements [balancer.Driver].
func (d *Driver) Settled(since time.Time) error {
	if err := d.complete(); err != nil || since.IsZero() {
		return err
	}
	// A session that has ridden a fault out can still end, while TCP backs off for up to as long as the fault lasted.
	renewed := d.Moved(d.Monitor.Now().Add(-time.Since(d.began)))
	if !renewed && time.Since(since) < min(since.Sub(d.began), d.Detection().High) {
		return errors.New("a session may still run out")
	}
	return nil
}

// CheckFailover implements [balancer.Driver]. Every next hop has just served the clients, so each stands by for the others.
func (d *Driver) CheckFailover(_ context.Context, run *record.Run) error {
	if owners := d.Owners(); !run.Abandoned && len(owners) == 1 && len(d.first) > 1 {
		text := fmt.Sprintf("no node but %q advertises the VIP any more", owners[0])
		run.Findings = append(run.Findings, record.Finding{Kind: record.NoStandby, Text: text, Fatal: true})
	}
	return nil
}

// Close implements [balancer.Driver].
func (*Driver) Close(context.Context) error { return nil }
