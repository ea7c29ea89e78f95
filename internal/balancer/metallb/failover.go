package metallb

import (
	"context"
	"fmt"
	"slices"
	"time"

	"vlab/internal/balancer"
	"vlab/internal/record"
	"vlab/internal/wait"
)

// CheckFailover looks for a speaker that is ready and would not take the VIP: one that is no member, or answers on no
// interface. It passes the VIP down the succession, to the first standby and to each that the run has hit.
func (d *driver) CheckFailover(ctx context.Context, run *record.Run) error {
	hit := func(node string) bool {
		return run.ChecksStandbys || slices.ContainsFunc(run.Injections, func(in record.Injection) bool { return slices.Contains(in.Nodes, node) })
	}
	candidates := d.candidates()
	if run.Abandoned || len(candidates) == 0 || !d.Moved(d.began) && !slices.ContainsFunc(d.Speakers, hit) {
		return nil
	}
	d.noteStrayClients(run, record.AfterHeal, candidates[0])
	if len(candidates) == 1 && d.hadStandby {
		text := fmt.Sprintf("under the policy Local, no node with a speaker but %q has a replica left", candidates[0])
		run.Findings = append(run.Findings, record.Finding{Kind: record.NoStandby, Text: text, Fatal: true})
	}
	if err := d.reunite(ctx); err != nil {
		return err
	}
	for i := 1; i < len(candidates); i++ {
		if i > 1 && !hit(candidates[i]) {
			continue
		}
		unmet, err := d.passTo(ctx, run, candidates[i:])
		if err != nil {
			return err
		}
		if unmet != nil {
			// The speakers agree on the successor, so those behind the first do not make up for it.
			run.Findings = append(run.Findings, record.Finding{Kind: record.NotServing, Text: unmet.Error(), Fatal: i == 1})
			if err := d.replace(ctx, candidates[i]); err != nil {
				return err
			}
		}
	}
	if err := d.allow(ctx, d.succession); err != nil || len(candidates) == 1 {
		return err
	}
	_, err := wait.Watch(ctx, balancer.Margin, func() error { return d.announcedBy(candidates[0]) }) // or else the reset finds that
	return err
}

// passTo lets only some nodes announce. It says what is amiss unless the first of those then serves the clients.
func (d *driver) passTo(ctx context.Context, run *record.Run, nodes []string) (unmet, err error) {
	if err := d.allow(ctx, nodes); err != nil {
		return nil, err
	}
	if unmet, err = wait.Watch(ctx, interfaceScan+balancer.Margin, func() error { return d.answeredBy(nodes[0]) }); unmet != nil || err != nil {
		return unmet, err
	}
	// One that has only just found its interface again may have announced on none. The reset tests announcements.
	if err := d.Agents.ForgetNeighbours(ctx); err != nil {
		return nil, err
	}
	// What a move does to open connections is no fault of the successor.
	since, err := d.Agents.Reconnect(ctx)
	if err != nil {
		return nil, err
	}
	return wait.Watch(ctx, run.Settle+balancer.Margin, func() error {
		if _, err := d.Monitor.Steady(since, time.Second/2); err != nil {
			return fmt.Errorf("%q takes the VIP, and %w", nodes[0], err)
		}
		return nil
	})
}
