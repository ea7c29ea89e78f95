package kubevip

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"vlab/internal/agent"
	"vlab/internal/balancer"
	"vlab/internal/bgp"
	"vlab/internal/election"
	"vlab/internal/kube"
)

// driver implements [balancer.Driver] under an election.
type driver struct {
	Install
	balancer.Env
	medium
	lease leaseName
	watch *election.Watch
	// sharers are the other Services that ask for the VIP.
	sharers []kube.Name
	// began is when the recording did, and hadStandby is set if the VIP had somewhere to go then.
	began      time.Time
	hadStandby bool
}

// Open implements [balancer.Balancer].
func (in Install) Open(ctx context.Context, env balancer.Env) (balancer.Driver, error) {
	d := &driver{Install: in, Env: env, medium: onLink{env.Monitor}, lease: in.leaseFor(env.Service.Name())}
	if in.BGP != nil {
		routes := &bgp.Driver{Env: env, Timers: *in.BGP, Nodes: in.Nodes}
		if !in.elects() {
			return ecmpDriver{routes, in}, nil
		}
		d.medium = routed{routes}
	}
	d.watch = election.Follow(env.Conn, env.Monitor, d.lease.matches)
	return d, d.findSharers(ctx)
}

func (d *driver) mover() *Mover { return NewMover(d.Conn, d.Install, d.Service.Name()) }

func (d *driver) holder() string { return d.lease.read(d.Conn).Holder }

func (d *driver) Record() {
	d.watch.Record(d.lease.read(d.Conn))
	d.began, d.hadStandby = time.Now(), len(d.Standbys(d.Nodes, d.Holder)) > 0
}

func (d *driver) Owners() []string {
	if holder := d.holder(); slices.Contains(d.Nodes, holder) {
		return []string{holder}
	}
	return nil
}

func (d *driver) Settled(since time.Time) error {
	owners := d.Owners()
	if owners == nil || !d.watch.Renewed(since, d.Lease) {
		return errors.New("nobody holds the Lease")
	}
	if _, err := d.heldBy(owners[0]); err != nil || d.BGP == nil || since.IsZero() {
		return err
	}
	return d.routesStay(since)
}

// routesStay returns nil once a fault that ended at some moment can no longer change a route. Until an old holder is
// connected again, no route shows whether it still leads.
func (d *driver) routesStay(since time.Time) error {
	switch moved := len(d.watch.History().Holders) > 1; {
	case moved && time.Since(since) < d.elector().Unanswered.High:
		return errors.New("the old holder may still advertise")
	case !moved && time.Since(since) < min(since.Sub(d.began), d.BGP.Detection().High): // TCP backs off for as long as the fault lasted
		return errors.New("the holder's session may still run out")
	}
	return nil
}

// heldBy returns nil if the Lease and the network agree on the node, and since when clients go there.
func (d *driver) heldBy(node string) (since agent.Time, err error) {
	if holder := d.holder(); holder != node {
		return 0, fmt.Errorf("the Lease names %q, not %q", holder, node)
	}
	return d.heldAlone(node)
}

func (d *driver) Close(ctx context.Context) error {
	if err := d.mover().placeOn(ctx, d.Nodes); err != nil {
		return err
	}
	if !d.PerService || d.OfAPI {
		return nil
	}
	// kube-vip would leave this in the Service's namespace, which may be the user's.
	return d.Conn.Client.DeleteLease(ctx, d.lease.Namespace, d.lease.Name)
}
