package kubevip

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"vlab/internal/agent"
	"vlab/internal/balancer"
	"vlab/internal/cluster"
	"vlab/internal/election"
	"vlab/internal/kube"
	"vlab/internal/phrase"
)

// driver implements [balancer.Driver].
type driver struct {
	Install
	balancer.Env
	lease leaseName
	watch *election.Watch
	// sharers are the other Services that ask for the VIP.
	sharers []kube.Name
	// hadStandby is set if the VIP had somewhere to go when the recording began.
	hadStandby bool
	// unplaced is set once kube-vip may be missing on some of its nodes.
	unplaced bool
}

// Open implements [balancer.Balancer].
func (in Install) Open(ctx context.Context, env balancer.Env) (balancer.Driver, error) {
	d := &driver{Install: in, Env: env, lease: in.leaseFor(env.Service.Name())}
	d.watch = election.Follow(env.Conn, env.Monitor, d.lease.matches)
	return d, d.findSharers(ctx)
}

func (d *driver) mover() *Mover { return NewMover(d.Conn, d.Install, d.Service.Name()) }

func (d *driver) holder() string { return d.lease.read(d.Conn).Holder }

func (d *driver) Record() {
	d.watch.Record(d.lease.read(d.Conn))
	d.hadStandby = len(d.standbys(d.Holder)) > 0
}

func (d *driver) Owners() []string {
	if holder := d.holder(); slices.Contains(d.Nodes, holder) {
		return []string{holder}
	}
	return nil
}

func (d *driver) Moved(since agent.Time) bool { return d.Monitor.AnnouncerChanged() > since }

func (d *driver) Reachable(unreachable []string) error {
	if claimants := cluster.Without(d.Monitor.Claimants(), unreachable...); len(claimants) != 1 || !d.Monitor.Answers(claimants[0]) {
		return errors.New("the VIP is not on exactly one node")
	}
	return nil
}

func (d *driver) Settled(since time.Time) error {
	owners := d.Owners()
	if owners == nil || !d.watch.Renewed(since, d.Lease) {
		return errors.New("nobody holds the Lease")
	}
	_, err := d.heldBy(owners[0])
	return err
}

// heldBy returns nil if the Lease, the interfaces and ARP agree on the node, and since when it has announced the VIP.
func (d *driver) heldBy(node string) (since agent.Time, err error) {
	switch holder, claimants := d.holder(), d.Monitor.Claimants(); {
	case holder != node:
		return 0, fmt.Errorf("the Lease names %q, not %q", holder, node)
	case len(claimants) == 0:
		return 0, fmt.Errorf("%q has the Lease but not the address", node)
	case !slices.Equal(claimants, []string{node}):
		return 0, fmt.Errorf("the address is on %s", phrase.And(phrase.Quoted(claimants)))
	}
	return d.Monitor.AnnouncedAlone(node)
}

func (d *driver) Close(ctx context.Context) error {
	if d.unplaced {
		if err := d.mover().placeOn(ctx, d.Nodes); err != nil {
			return err
		}
	}
	if !d.PerService || d.OfAPI {
		return nil
	}
	// kube-vip would leave this in the Service's namespace, which may be the user's.
	return d.Conn.Client.DeleteLease(ctx, d.lease.Namespace, d.lease.Name)
}
