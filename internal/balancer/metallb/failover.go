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
	unmet, err := wait.Watch(ctx, balancer.Margin, func() error { return d.announcedBy(candidates[0]) })
	// The next reset would find that too. But a hunt replaces the speakers first, and a last run has no reset after it.
	if unmet != nil && run.ChecksStandbys {
		run.Findings = append(run.Findings, record.Finding{Kind: record.Unannounced, Text: "with the VIP back, " + unmet.Error()})
	}
	return err
}

// awaitAnnouncement says what is amiss unless the first of some nodes makes more announcements than it had. One that has only just
// found its interface again may have announced on none, so it gets the VIP a second time.
func (d *driver) awaitAnnouncement(ctx context.Context, nodes []string, had int) (unmet, err error) {
	announced := func() error {
		if d.Monitor.Announcements(nodes[0]) <= had {
			return fmt.Errorf("%q takes the VIP, and does not announce it", nodes[0])
		}
		return d.answeredBy(nodes[0])
	}
	if unmet, err = wait.Watch(ctx, 2*burstPause, announced); unmet == nil {
		return nil, err
	}
	if err := d.offerAgain(ctx, nodes); err != nil {
		return nil, err
	}
	return wait.Watch(ctx, balancer.Margin, announced)
}

// passTo lets only some nodes announce. It says what is amiss unless the first of those then serves the clients.
func (d *driver) passTo(ctx context.Context, run *record.Run, nodes []string) (unmet, err error) {
	had := d.Monitor.Announcements(nodes[0])
	if err := d.allow(ctx, nodes); err != nil {
		return nil, err
	}
	unmet, err = wait.Watch(ctx, interfaceScan+balancer.Margin, func() error { return d.answeredBy(nodes[0]) })
	if unmet == nil && err == nil && run.ChecksStandbys {
		unmet, err = d.awaitAnnouncement(ctx, nodes, had)
	}
	if unmet != nil || err != nil {
		return unmet, err
	}
	// The clients follow even a speaker that has announced on no interface.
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
