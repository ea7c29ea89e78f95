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
		noteUntested(run, broken)
		return nil // the next reset waits for it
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
		err := pass(owner, standbys)
		if restless(err) {
			noteUntested(run, err)
		}
		return leftToReset(err)
	}
	return nil
}

// noteUntested keeps a run that was to test every standby from passing for one that has.
func noteUntested(run *record.Run, why error) {
	if run.ChecksStandbys {
		run.Findings = append(run.Findings, record.Finding{Kind: record.Untested, Text: "vlab could not test every standby: " + why.Error()})
	}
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

// follow returns the one of some nodes that takes the VIP, or "" if none does in time. There is a finding unless that node
// then tells the clients, and serves them.
func (l *link) follow(ctx context.Context, run *record.Run, nodes []string) (successor string, found *record.Finding, err error) {
	_, err = wait.Watch(ctx, l.takeover+balancer.Margin, func() error {
		i := slices.IndexFunc(nodes, l.Monitor.Answers)
		if i < 0 {
			return errors.New("none answers")
		}
		successor = nodes[i]
		return nil
	})
	if successor == "" || err != nil {
		return successor, nil, err
	}
	var since agent.Time
	// An owner that has been robbed of its Lease may go on announcing for as long as a takeover lasts.
	unmet, err := wait.Watch(ctx, l.takeover+run.ARPInterval+run.Settle+balancer.Margin, func() (err error) {
		// Standbys of equal rank take the VIP at once, and all but one give it up again.
		i := slices.IndexFunc(nodes, func(node string) bool { return l.Monitor.Announces(node) && l.Monitor.Answers(node) })
		switch {
		case i < 0 && l.Monitor.Answers(successor):
			since = 0
			return errors.New("does not announce it")
		case i < 0:
			since = 0
			return errors.New("gives it up again")
		case since == 0 || nodes[i] != successor:
			successor = nodes[i]
			// What a move does to open connections is no fault of the new owner.
			if since, err = l.Agents.Reconnect(ctx); err != nil {
				return wait.Hopeless(err)
			}
		}
		_, err = l.Monitor.Steady(since, time.Second/2)
		return err
	})
	if unmet != nil {
		found = &record.Finding{Kind: record.NotServing, Text: fmt.Sprintf("%q takes the VIP, and %s", successor, unmet)}
	}
	return successor, found, err
}
