package observe

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"vlab/internal/fault"
	"vlab/internal/record"
)

// armAtRest takes a last look before the fault. Its error is a [void], unless the lab has a mistake.
func (s *Session) armAtRest(ctx context.Context, b bench) (sp *spell, err error) {
	if s.VIP != nil {
		_, err = s.heldBy(s.VIP.Holder())
		s.hadStandby = len(s.standbys(s.VIP.Holder())) > 0
	}
	if err == nil {
		sp, err = s.arm(ctx, b)
	}
	switch _, mistaken := errors.AsType[fault.Mistake](err); {
	case mistaken:
		return nil, fmt.Errorf("%s cannot be done: %w", s.Title, err)
	case err != nil:
		return nil, void{fmt.Errorf("the lab was not at rest: %w", err)}
	// Behind a VIP, a user's replicas may well be elsewhere.
	case len(sp.Replicas) == 0 && (sp.NeedsReplica || s.Model.Removes && (s.deploys() || !s.Model.Moves)):
		return nil, void{errors.New("the fault would take no replica: none runs on its nodes")}
	}
	return sp, nil
}

// arm readies one injection. Pooled clients connect anew until one of them is with a replica that it will hit.
func (s *Session) arm(ctx context.Context, b bench) (sp *spell, err error) {
	const tries = 10
	for try := 1; ; try++ {
		if s.selective() && (s.Fault.OfReplicas || s.Model.Removes) {
			if b.inUse, err = s.replicasInUse(ctx); err != nil {
				return nil, err
			}
		}
		injection, err := s.Fault.Arm(ctx, b)
		if err != nil {
			return nil, err
		}
		if injection.Nodes == nil {
			injection.Nodes = s.Fault.Takes
		}
		if injection.Replicas == nil {
			injection.Replicas = fault.ReplicasOn(b, injection.Nodes...)
		}
		if sp = (&spell{Session: s, Injection: injection, bench: b}); !s.Clients.Pooled || !sp.hitsOnlyUnused() || try == tries {
			return sp, nil
		}
		if err := s.reconnect(ctx); err != nil {
			return nil, err
		}
	}
}

// hitsOnlyUnused reports whether clients are known to use only other replicas than the ones that are hit.
func (sp *spell) hitsOnlyUnused() bool {
	return len(sp.bench.inUse) > 0 && len(sp.Replicas) > 0 && !slices.ContainsFunc(sp.Replicas, sp.bench.InUse)
}

// missed returns a [void] if chance led every round of a fault to nodes that clients do not need.
func (s *Session) missed(run *record.Run) error {
	if s.Fault.Rounds == nil || s.OfAPI() || slices.ContainsFunc(run.Injections, func(sp record.Injection) bool {
		return len(sp.Replicas) > 0 || slices.Contains(sp.Nodes, run.Holder)
	}) {
		return nil
	}
	return void{errors.New("no round took a replica or the VIP's holder")}
}
