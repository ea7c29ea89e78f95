package observe

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"vlab/internal/phrase"
	"vlab/internal/probe"
	"vlab/providers/internal/cell/record"
	"vlab/providers/internal/lab"
)

// checkFailover finds out, after the heal, whether the system can fail over again. A kube-vip that hangs
// keeps its pod ready, and shows only when the Lease is free. So the holder is stopped, as it has to be anyway if
// the VIP is to go back, and its successors too until each node that the run has shaken has won.
func (s *Session) checkFailover(ctx context.Context, run *record.Run) error {
	if s.VIP == nil || s.Fault.Spends {
		return nil
	}
	holder := s.lease().Holder
	if run.Abandoned {
		return s.clearLeftovers(ctx, run, "after the heal", holder)
	}
	seen := s.live.elections()
	shaken := func(node string) bool {
		return node != holder && (seen.holders[node] || slices.ContainsFunc(run.Spells, func(sp record.Spell) bool { return slices.Contains(sp.Nodes, node) }))
	}
	// Every candidate has felt what kept the holder from renewing.
	if !slices.ContainsFunc(s.VIP.Nodes(), shaken) && seen.silence < s.VIP.Timers().Renew {
		return nil
	}
	standbys, err := s.standbys(ctx, holder)
	for first := true; err == nil && len(standbys) > 0 && (first || slices.ContainsFunc(standbys, shaken)); first = false {
		var unmet error
		if unmet, err = s.passTo(ctx, run, standbys); unmet != nil {
			run.Findings = append(run.Findings, record.Finding{Kind: record.NotCompeting, Text: unmet.Error(), Fatal: first})
			return s.mover().Replace(ctx, standbys)
		}
		standbys = slices.DeleteFunc(standbys, func(node string) bool { return node == s.lease().Holder })
	}
	return err
}

func (s *Session) mover() *lab.Mover { return s.conn.Mover(*s.VIP, s.serviceName()) }

// standbys returns the nodes that should be able to follow a holder.
func (s *Session) standbys(ctx context.Context, holder string) ([]string, error) {
	if s.backend.local {
		// If the replicas do not go back, the next rest says so.
		if _, err := unmetOf(s.reseat(ctx)); err != nil {
			return nil, err
		}
	}
	return slices.DeleteFunc(slices.Clone(s.VIP.Nodes()), func(node string) bool {
		return node == holder || s.backend.local && !slices.ContainsFunc(s.readyEndpoints(), func(e endpoint) bool { return e.node == node })
	}), nil
}

// passTo stops kube-vip on all nodes but the heirs. unmet says why none of those then took the VIP.
func (s *Session) passTo(ctx context.Context, run *record.Run, heirs []string) (unmet, err error) {
	mover, t := s.mover(), s.VIP.Timers()
	s.unplaced = true
	if err := mover.PlaceOn(ctx, heirs); err != nil {
		return nil, err
	}
	// A pod that ends without letting go leaves its address, and its Lease to expire.
	_, err = watch(ctx, restLimit, func() error {
		for _, node := range append(s.live.claimants(), s.lease().Holder) {
			if slices.Contains(s.VIP.Nodes(), node) && !slices.Contains(heirs, node) && mover.RunsAt(node) {
				return errors.New("the holder has not stopped")
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	unmet, err = s.watchThroughBackOff(ctx, run, t.Lease+2*t.Poll()+margin, func() error {
		switch holder := s.lease().Holder; {
		case !slices.Contains(heirs, holder):
			return fmt.Errorf("kube-vip on %s no longer competes: it left the free Lease alone", phrase.And(phrase.Quoted(heirs)))
		case !slices.Contains(s.live.claimants(), holder):
			return fmt.Errorf("kube-vip on %q wins the Lease and does not add the address", holder)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return unmet, s.clearLeftovers(ctx, run, "after its kube-vip was stopped", heirs...)
}

// clearLeftovers removes the address from all nodes but some, for no later kube-vip does, and notes that.
func (s *Session) clearLeftovers(ctx context.Context, run *record.Run, when string, except ...string) error {
	remove := probe.Action{Command: []string{"ip", "address", "delete", s.VIP.Address() + "/32", "dev", "eth0"}}
	for _, node := range s.live.claimants() {
		finding := record.Finding{Kind: record.LeftoverAddress, Text: fmt.Sprintf("%s, the address was left on %q, and vlab removed it", when, node)}
		// One that has come back is somebody's claim.
		if slices.Contains(except, node) || s.sharedOn(node) || slices.Contains(run.Findings, finding) {
			continue
		}
		reply, err := s.nodes[node].try(ctx, probe.Call{Run: &remove})
		if err != nil {
			return err
		}
		if reply.Error == "" { // or else it has just gone
			run.Findings = append(run.Findings, finding)
		}
	}
	return nil
}
