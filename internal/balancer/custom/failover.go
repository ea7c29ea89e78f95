package custom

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
	"vlab/internal/record"
	"vlab/internal/wait"
)

// checkFailover has the VIP leave its owner after a run that may have harmed a standby, for an announcer that hangs
// keeps its pod ready. Each driver has its own way, which adds what it finds to the run.
func (l *link) checkFailover(ctx context.Context, run *record.Run, disturbed bool, pass func(owner string, standbys []string) error) error {
	owner, broken := l.contest.owner()
	if broken = cmp.Or(l.ready(), broken); run.Abandoned {
		if _, err := l.clearLeftovers(ctx, run, record.AfterHeal); err != nil {
			return err
		}
		return l.revive(ctx, run, broken)
	}
	if broken != nil {
		run.Findings = append(run.Findings, record.Finding{Kind: record.Unsettled, Text: record.AfterHeal + ", " + broken.Error()})
		return nil //nolint:nilerr // the next reset waits for it
	}
	if err := l.checkAnnounced(ctx, run, owner); err != nil {
		return err
	}
	hit := func(in record.Injection) bool { return len(cluster.Without(in.Nodes, l.Nodes...)) < len(in.Nodes) }
	switch standbys := l.Standbys(l.Nodes, owner); {
	case len(standbys) == 0 && l.hadStandby:
		text := fmt.Sprintf("under the policy Local, no node with the announcer but %q has a replica left", owner)
		run.Findings = append(run.Findings, record.Finding{Kind: record.NoStandby, Text: text, Fatal: true})
	case len(standbys) > 0 && (disturbed || run.ChecksStandbys || owner != l.Holder || l.Moved(l.began) || slices.ContainsFunc(run.Injections, hit)):
		return leftToReset(pass(owner, standbys))
	}
	return nil
}

// checkAnnounced notes an owner that has left the clients with its predecessor, which the check and the reset will mend.
func (l *link) checkAnnounced(ctx context.Context, run *record.Run, owner string) error {
	unmet, err := wait.Watch(ctx, run.ARPInterval+time.Second, func() error {
		if l.Moved(l.began) && !l.Monitor.Announces(owner) {
			return fmt.Errorf("after the heal, %q had the VIP and had not announced that, so clients kept another node's MAC", owner)
		}
		return nil
	})
	if unmet != nil {
		run.Findings = append(run.Findings, record.Finding{Kind: record.StaleNeighbour, Text: unmet.Error()})
	}
	return err
}

// awaitSuccessor returns the first of some nodes to answer for the VIP, or "" if none does in time.
func (l *link) awaitSuccessor(ctx context.Context, nodes []string) (successor string, err error) {
	_, err = wait.Watch(ctx, l.takeover+balancer.Margin, func() error {
		i := slices.IndexFunc(nodes, l.Monitor.Answers)
		if i < 0 {
			return errors.New("none answers")
		}
		successor = nodes[i]
		return nil
	})
	return successor, err
}

// checkServes adds a finding unless a node that has just taken the VIP tells the clients, and serves them.
func (l *link) checkServes(ctx context.Context, run *record.Run, successor string) error {
	var since agent.Time
	unmet, err := wait.Watch(ctx, run.ARPInterval+run.Settle+balancer.Margin, func() (err error) {
		if since == 0 {
			if !l.Monitor.Announces(successor) {
				return errors.New("does not announce it")
			}
			// What a move does to open connections is no fault of the new owner.
			if since, err = l.Agents.Reconnect(ctx); err != nil {
				return wait.Hopeless(err)
			}
		}
		_, err = l.Monitor.Steady(since, time.Second/2)
		return err
	})
	if unmet != nil {
		run.Findings = append(run.Findings, record.Finding{Kind: record.NotServing, Text: fmt.Sprintf("%q takes the VIP, and %s", successor, unmet), Fatal: true})
	}
	return err
}
