package kubevip

import (
	"cmp"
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

// CheckFailover looks for a kube-vip that hangs, which keeps its pod ready and shows only when the Lease is free. So the
// holder is stopped, as it has to be anyway if the VIP is to go back, and its successors too until each node that the
// run has disturbed has won.
func (d *driver) CheckFailover(ctx context.Context, run *record.Run) error {
	holder, seen := d.holder(), d.watch.History()
	if run.Abandoned {
		return d.clearLeftovers(ctx, run, record.AfterHeal, holder)
	}
	disturbed := func(node string) bool {
		hit := func(in record.Injection) bool { return slices.Contains(in.Nodes, node) }
		return node != holder && (run.ChecksStandbys || slices.Contains(seen.Holders, node) || slices.ContainsFunc(run.Injections, hit))
	}
	// Every candidate has felt what kept the holder from renewing.
	if !slices.ContainsFunc(d.Nodes, disturbed) && seen.Silence < d.Renew {
		return nil
	}
	standbys := d.Standbys(d.Nodes, holder)
	if len(standbys) == 0 && d.hadStandby {
		text := fmt.Sprintf("under the policy Local, no node with kube-vip but %q has a replica left", holder)
		run.Findings = append(run.Findings, record.Finding{Kind: record.NoStandby, Text: text, Fatal: true})
	}
	for first := true; len(standbys) > 0 && (first || slices.ContainsFunc(standbys, disturbed)); first = false {
		finding, err := d.passTo(ctx, run, standbys)
		if finding != nil {
			// Once another standby has served, the system is not out of them.
			finding.Fatal, finding.Standbys = first, len(standbys)
			run.Findings = append(run.Findings, *finding)
			err = errors.Join(err, d.mover().replace(ctx, standbys))
		}
		if finding != nil || err != nil {
			return err
		}
		standbys = cluster.Without(standbys, d.holder())
	}
	return nil
}

// passTo stops kube-vip on all nodes but some standbys. It returns a finding unless one of those then serves the clients.
func (d *driver) passTo(ctx context.Context, run *record.Run, standbys []string) (*record.Finding, error) {
	if err := d.stopAllBut(ctx, standbys); err != nil {
		return nil, err
	}
	unmet, err := d.Conn.WatchThroughBackOff(ctx, d.Lease+2*d.poll()+balancer.Margin, run.Marks.Undone.Sub(run.Marks.Inject), func() error {
		switch holder := d.holder(); {
		case !slices.Contains(standbys, holder):
			idle := fmt.Errorf("kube-vip on %s no longer competes: it left the free Lease alone", phrase.And(phrase.Quoted(standbys)))
			return wait.Awaiting("kube-vip on "+phrase.Or(phrase.Quoted(standbys))+" to take the free Lease", idle)
		case d.BGP == nil && !slices.Contains(d.claimants(), holder):
			return wait.Awaiting(fmt.Sprintf("kube-vip on %q to add the address", holder), fmt.Errorf("kube-vip on %q wins the Lease and does not add the address", holder))
		}
		return nil
	})
	if err = cmp.Or(err, d.clearLeftovers(ctx, run, "after its kube-vip was stopped", standbys...)); err != nil || unmet != nil {
		return findingOf(record.NotCompeting, unmet), err
	}
	var since agent.Time
	heard, unheard := d.ARP, "%q takes the address, and does not announce it or answer ARP for it"
	if d.BGP != nil { // a standby may still be waiting to open its session
		heard, unheard = d.BGP.Reconnect, "%q wins the Lease, and the router gets no route through it"
	}
	unmet, err = wait.Watch(ctx, heard+run.Settle+2*balancer.Margin, func() (err error) {
		holder := d.holder()
		if !slices.Contains(standbys, holder) {
			return fmt.Errorf("kube-vip on %s wins the Lease, and gives it up again", phrase.Or(phrase.Quoted(standbys)))
		}
		if since == 0 {
			if !d.reaches(holder) {
				return fmt.Errorf(unheard, holder)
			}
			// What a move does to open connections is no fault of the new holder.
			if since, err = d.Agents.Reconnect(ctx); err != nil {
				return wait.Hopeless(err)
			}
		}
		if _, err := d.Monitor.Steady(since, time.Second/2); err != nil {
			return fmt.Errorf("%q takes the VIP, and %w", holder, err)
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
func (d *driver) stopAllBut(ctx context.Context, nodes []string) error {
	mover := d.mover()
	if err := mover.placeOn(ctx, nodes); err != nil {
		return err
	}
	_, err := wait.Watch(ctx, restLimit, func() error {
		for _, node := range append(d.claimants(), d.holder()) {
			if slices.Contains(d.Nodes, node) && !slices.Contains(nodes, node) && mover.runsAt(node) {
				return errors.New("the holder has not stopped")
			}
		}
		return nil
	})
	return err
}
