package run

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"vlab/internal/cluster"
	"vlab/internal/experiment"
	"vlab/internal/fault"
	"vlab/internal/record"
	"vlab/internal/wait"
)

const (
	// expiryGrace is how long a keeper waits for vlab's undo after the limit of the hold.
	expiryGrace = 5 * time.Second
	// longestStay is far more than the heal and the checks after it take.
	longestStay = 2 * time.Hour
)

// armFirst readies a step's first injection. Its error is a [void], unless the lab has a mistake.
func (tr *track) armFirst(ctx context.Context) (*injection, error) {
	f, err := tr.target()
	var in *injection
	if err == nil {
		in, err = tr.arm(ctx, f)
	}
	switch _, mistaken := errors.AsType[fault.Mistake](err); {
	case mistaken:
		return nil, fmt.Errorf("%s cannot be done: %w", tr.Title, err)
	case err != nil && tr.index == 0:
		return nil, restless(err)
	case err != nil:
		return nil, voidf("it could not start: %w", err)
	// Behind a VIP, a user's replicas may well be elsewhere. So may any, when an earlier fault has moved the VIP.
	case len(in.armed.Replicas) == 0 && (in.armed.NeedsReplica || tr.index == 0 && f.Expected.Removes && (tr.e.Workload.Deployed() || !f.Expected.Moves)):
		return nil, voidf("the fault would take no replica: none runs on its nodes")
	case tr.index == 0 && f.Expected.Moves && tr.e.VIP.ECMP && len(f.Nodes) > 0 && slices.Equal(cluster.Without(in.owners, f.Nodes...), in.owners):
		return nil, voidf("the fault would take no next hop: none of its nodes advertises the VIP")
	}
	tr.doing(tr.Title)
	return in, nil
}

// target returns the step's fault for the node that has the VIP now.
func (tr *track) target() (experiment.Fault, error) {
	if tr.Balancer == nil {
		return tr.Fault, nil
	}
	holder := tr.holder()
	if tr.index == 0 {
		// Among equals, the holder matters only to a fault on it.
		anyOwner := tr.e.VIP.ECMP && !slices.Contains(tr.Nodes, tr.run.Holder)
		if err := tr.Balancer.Settled(time.Time{}); err != nil || anyOwner || holder == tr.run.Holder {
			return tr.Fault, err
		}
		return tr.Fault, fmt.Errorf("%q has the VIP, not %q", holder, tr.run.Holder)
	}
	if f, ok := tr.ByHolder[holder]; ok {
		return f, nil
	}
	if tr.FollowsHolder() {
		return tr.Fault, errors.New("no node had the VIP, so the fault had no target")
	}
	return tr.Fault, nil
}

// holder picks one of the VIP's owners: the one with which runs start, for as long as that is one.
func (t *trial) holder() string {
	switch owners := t.owners(); {
	case slices.Contains(owners, t.run.Holder):
		return t.run.Holder
	case len(owners) > 0:
		return owners[0]
	}
	return ""
}

// armAgain readies a flapping fault when it is due, or as soon after as its target is back.
func (tr *track) armAgain(ctx context.Context, last *injection) (next *injection, err error) {
	due := last.Inject.Add(tr.Every)
	if tr.Rounds != nil {
		due = last.Undone.Add(tr.Rounds.Pause + time.Duration(tr.random.Float64()*float64(tr.Rounds.Jitter)))
	}
	if err := wait.Hold(ctx, tr.until(due), "the next round of "+tr.Title); err != nil {
		return nil, err
	}
	unmet, err := wait.Watch(wait.For(ctx, "the target of "+tr.Title+" to be back"), tr.e.HealLimit(), func() (err error) {
		next, err = tr.arm(ctx, last.fault)
		return err
	})
	if unmet != nil {
		return nil, voidf("the fault could not be repeated: %w", unmet)
	}
	return next, err
}

func (tr *track) arm(ctx context.Context, f experiment.Fault) (*injection, error) {
	in := &injection{
		id: fmt.Sprintf("%012x", rand.Uint64()>>16), expiry: tr.e.HoldLimit(tr.Step) + expiryGrace,
		state: state{Injection: record.Injection{Step: tr.index, Fault: f.String(), Moves: f.Expected.Moves, OnLink: f.OnLink}, fault: f, owners: tr.owners()},
	}
	at := fault.Moment{
		ID: in.id, Holder: tr.holder(), Random: tr.random, Expiry: in.expiry,
		Doing: func(text string) { tr.doing(tr.Title + ": " + text) },
	}
	alone := true
	for _, other := range tr.ledger.states() {
		if alone = alone && other.Step == tr.index; other.inPlace() {
			at.Hit = append(at.Hit, other.Replicas...)
		}
	}
	var err error
	if in.armed, err = tr.Faults.Arm(ctx, f, at, alone); err != nil {
		return nil, err
	}
	if in.armed.Work != nil {
		in.expiry = max(in.expiry, tr.e.WorkLimit(tr.Step, f)+expiryGrace)
	}
	if f.Stays {
		in.expiry += longestStay
	}
	return in, nil
}
