package observe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"vlab/internal/agent"
	"vlab/internal/lab"
	"vlab/internal/phrase"
	"vlab/internal/record"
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
		return node != holder && (seen.holders[node] || slices.ContainsFunc(run.Injections, func(sp record.Injection) bool { return slices.Contains(sp.Nodes, node) }))
	}
	// Every candidate has felt what kept the holder from renewing.
	if !slices.ContainsFunc(s.VIP.Nodes(), shaken) && seen.silence < s.VIP.Timers().Renew {
		return nil
	}
	standbys := s.standbys(holder)
	if len(standbys) == 0 && s.hadStandby {
		text := fmt.Sprintf("under the policy Local, no node with kube-vip but %q has a replica left", holder)
		run.Findings = append(run.Findings, record.Finding{Kind: record.NoStandby, Text: text, Fatal: true})
	}
	for first := true; len(standbys) > 0 && (first || slices.ContainsFunc(standbys, shaken)); first = false {
		finding, err := s.passTo(ctx, run, standbys)
		if err != nil {
			return err
		}
		if finding != nil {
			// Once another standby has served, the system is not out of them.
			finding.Fatal = first
			run.Findings = append(run.Findings, *finding)
			return s.mover().Replace(ctx, standbys)
		}
		standbys = slices.DeleteFunc(standbys, func(node string) bool { return node == s.lease().Holder })
	}
	return nil
}

func (s *Session) mover() *lab.Mover { return s.conn.Mover(*s.VIP, s.serviceName()) }

// standbys returns the nodes that should be able to follow a holder.
func (s *Session) standbys(holder string) []string {
	return slices.DeleteFunc(slices.Clone(s.VIP.Nodes()), func(node string) bool {
		return node == holder || s.backend.local && !slices.ContainsFunc(s.readyEndpoints(), func(e endpoint) bool { return e.node == node })
	})
}

// passTo stops kube-vip on all nodes but the heirs. It returns a finding unless one of those then serves the clients.
func (s *Session) passTo(ctx context.Context, run *record.Run, heirs []string) (*record.Finding, error) {
	if err := s.stopAllBut(ctx, heirs); err != nil {
		return nil, err
	}
	t := s.VIP.Timers()
	unmet, err := s.watchThroughBackOff(ctx, run, t.Lease+2*t.Poll()+margin, func() error {
		switch holder := s.lease().Holder; {
		case !slices.Contains(heirs, holder):
			return fmt.Errorf("kube-vip on %s no longer competes: it left the free Lease alone", phrase.And(phrase.Quoted(heirs)))
		case !slices.Contains(s.live.claimants(), holder):
			return fmt.Errorf("kube-vip on %q wins the Lease and does not add the address", holder)
		}
		return nil
	})
	if err = cmp.Or(err, s.clearLeftovers(ctx, run, "after its kube-vip was stopped", heirs...)); err != nil || unmet != nil {
		return findingOf(record.NotCompeting, unmet), err
	}
	// What a move does to open connections is no fault of the heir.
	var since agent.Time
	unmet, err = watch(ctx, t.ARP+s.Settle()+2*margin, func() error {
		heir := s.lease().Holder
		if since == 0 {
			if mac, _ := s.live.announcement(); mac != s.nodes[heir].mac || !slices.Contains(s.live.answerers(), mac) {
				return fmt.Errorf("%q takes the address, and does not announce it or answer ARP for it", heir)
			}
			if err := s.reconnect(ctx); err != nil {
				return err
			}
			since = s.reconnected
		}
		if _, err := s.live.steady(since, time.Second/2); err != nil {
			return fmt.Errorf("%q takes the VIP, and %w", heir, err)
		}
		return nil
	})
	return findingOf(record.NotServing, unmet), err
}

func findingOf(kind record.FindingKind, unmet error) *record.Finding {
	if unmet == nil {
		return nil
	}
	return &record.Finding{Kind: kind, Text: unmet.Error()}
}

// stopAllBut returns when kube-vip on the other nodes has let go of the VIP, or has ended without.
func (s *Session) stopAllBut(ctx context.Context, heirs []string) error {
	mover := s.mover()
	s.unplaced = true
	if err := mover.PlaceOn(ctx, heirs); err != nil {
		return err
	}
	_, err := watch(ctx, restLimit, func() error {
		for _, node := range append(s.live.claimants(), s.lease().Holder) {
			if slices.Contains(s.VIP.Nodes(), node) && !slices.Contains(heirs, node) && mover.RunsAt(node) {
				return errors.New("the holder has not stopped")
			}
		}
		return nil
	})
	return err
}

// clearLeftovers removes the address from all nodes but some, for no later kube-vip does, and notes that.
func (s *Session) clearLeftovers(ctx context.Context, run *record.Run, when string, except ...string) error {
	remove := agent.Action{Command: []string{"ip", "address", "delete", s.VIP.Address() + "/32", "dev", "eth0"}}
	for _, node := range s.live.claimants() {
		finding := record.Finding{Kind: record.LeftoverAddress, Text: fmt.Sprintf("%s, the address was left on %q, and vlab removed it", when, node)}
		// One that has come back is somebody's claim.
		if slices.Contains(except, node) || s.sharedOn(node) || slices.Contains(run.Findings, finding) {
			continue
		}
		reply, err := s.nodes[node].try(ctx, agent.Call{Run: &remove})
		if err != nil {
			return err
		}
		if reply.Error == "" { // or else it has just gone
			run.Findings = append(run.Findings, finding)
		}
	}
	return nil
}
