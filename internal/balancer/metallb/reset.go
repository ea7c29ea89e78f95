package metallb

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"vlab/internal/agent"
	"vlab/internal/balancer"
	"vlab/internal/record"
	"vlab/internal/wait"
)

// Reset leaves the members and the standbys as they are: the holder is the first in the succession.
func (d *driver) Reset(ctx context.Context, run *record.Run, atRest func(since agent.Time) error) error {
	if err := d.clearBackOff(ctx); err != nil {
		return err
	}
	if err := d.reunite(ctx); err != nil {
		return err
	}
	if err := d.allow(ctx, d.succession); err != nil {
		return err
	}
	if err := d.awaitHolder(ctx, run); err != nil {
		return err
	}
	if d.noteStrayClients(run, "before the run", d.Holder); !d.Monitor.Announces(d.Holder) {
		if err := d.announceAgain(ctx, run); err != nil {
			return err
		}
	}
	// A late answer of another speaker may have undone an announcement, and leaves no trace.
	if err := d.Agents.ForgetNeighbours(ctx); err != nil {
		return err
	}
	announcements, last := -1, time.Now()
	return wait.Until(ctx, restLimit, "rest", func() error {
		if n := d.Monitor.Announcements(d.Holder); n != announcements {
			announcements, last = n, time.Now()
		}
		if err := d.answeredBy(d.Holder); err != nil {
			return err
		}
		since, err := d.Monitor.AnnouncedAlone(d.Holder)
		switch {
		case err != nil:
			return err
		case time.Since(last) < burstPause*3/2: // a node that is cut off would go on with it
			return fmt.Errorf("%q is still announcing the VIP", d.Holder)
		}
		return atRest(since)
	})
}

// awaitHolder returns when the holder alone answers. It replaces a speaker that does not.
func (d *driver) awaitHolder(ctx context.Context, run *record.Run) error {
	if !d.Service.ServesFrom(d.Holder) {
		return balancer.Unsettled{Err: fmt.Errorf("under the policy Local %q needs a replica to have the VIP. Choose another holder", d.Holder)}
	}
	answers := func() error { return d.answeredBy(d.Holder) }
	unmet, err := wait.Watch(ctx, interfaceScan+balancer.Margin, answers)
	if err != nil {
		return err
	}
	// Without any announcement the Service has no address yet, which is not the speaker's doing.
	if errors.Is(unmet, errSilent) && d.Monitor.AnnouncerChanged() != 0 {
		text := fmt.Sprintf("before the run, the speaker on %q did not answer for the VIP, and vlab replaced it", d.Holder)
		run.Findings = append(run.Findings, record.Finding{Kind: record.NotServing, Text: text})
		if err := d.replace(ctx, d.Holder); err != nil {
			return err
		}
	}
	return wait.Until(ctx, restLimit, "rest", answers)
}

// noteStrayClients adds a finding if the clients were last sent to another node than the one that answers. A speaker
// that was frozen has lost no peer in its own view, and announces nothing when it has the VIP back.
func (d *driver) noteStrayClients(run *record.Run, when, owner string) {
	if i := slices.IndexFunc(d.Nodes, d.Monitor.Announces); i >= 0 && d.Nodes[i] != owner {
		text := fmt.Sprintf("%s, %q had the VIP back and had not announced it, so clients stayed with %q until vlab moved them", when, owner, d.Nodes[i])
		run.Findings = append(run.Findings, record.Finding{Kind: record.StaleNeighbour, Text: text})
	}
}

// offerAgain takes the VIP from all speakers and lets some nodes have it, on which the first of those announces it.
func (d *driver) offerAgain(ctx context.Context, nodes []string) error {
	if err := d.allow(ctx, nil); err != nil {
		return err
	}
	err := wait.Until(ctx, restLimit, "rest", func() error {
		if len(d.Monitor.Answerers()) > 0 {
			return fmt.Errorf("a speaker answers for the VIP although its node lacks the label %s: another advertisement selects vlab's pool", NodeLabel)
		}
		return nil
	})
	return errors.Join(err, d.allow(ctx, nodes))
}

// announceAgain returns when the holder has announced the VIP.
func (d *driver) announceAgain(ctx context.Context, run *record.Run) error {
	if err := d.offerAgain(ctx, d.succession); err != nil {
		return err
	}
	unmet, err := wait.Watch(ctx, balancer.Margin, func() error { return d.announcedBy(d.Holder) })
	if unmet != nil {
		run.Findings = append(run.Findings, record.Finding{Kind: record.Unannounced, Text: unmet.Error(), Fatal: true})
		return balancer.Unsettled{Err: unmet}
	}
	return err
}

// announcedBy returns nil if a node alone answers for the VIP, and has announced it last.
func (d *driver) announcedBy(node string) error {
	if err := d.answeredBy(node); err != nil {
		return err
	}
	_, err := d.Monitor.AnnouncedAlone(node)
	return err
}
