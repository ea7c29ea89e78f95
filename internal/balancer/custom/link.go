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
	"vlab/internal/phrase"
	"vlab/internal/record"
	"vlab/internal/wait"
)

// link is the part of a driver that goes by ARP and NDP. It relies on the answers, for an announcer may put no address
// on an interface, and may have announced the VIP before anybody listened.
type link struct {
	*install
	contest contest
	// takeover is the longest that the VIP may take to find one owner.
	takeover time.Duration
	// began is when the recording did. By then the others had made so many announcements, and hadStandby is set if the
	// VIP had somewhere to go.
	began      agent.Time
	announced  int
	hadStandby bool
}

// contest is how the nodes decide which of them has the VIP.
type contest interface {
	// Owners is the driver's.
	Owners() []string
	// owner returns the node that has the VIP beyond dispute.
	owner() (string, error)
	// giveBack starts to move the VIP to the holder.
	giveBack(context.Context) error
	// stays returns nil if the holder, which has had the VIP since a moment, will keep it.
	stays(since time.Time) error
}

// claimants returns the nodes that have a VIP on their interface, or answer for one.
func (l *link) claimants() []string {
	return slices.Compact(slices.Sorted(slices.Values(append(l.Monitor.Claimants(), l.Monitor.Answerers()...))))
}

// answerer returns the node that answers for the VIP, if no other claims it.
func (l *link) answerer() (string, error) {
	switch nodes := l.claimants(); len(nodes) {
	case 0:
		return "", errors.New("no node answers for the VIP with the MAC of its eth0")
	case 1:
		return nodes[0], l.Monitor.AnswersAlone(nodes[0])
	default:
		return "", fmt.Errorf("%s claim the VIP", phrase.And(phrase.Quoted(nodes)))
	}
}

func (l *link) others() []string { return cluster.Without(l.Nodes, l.Holder) }

// announcements counts those of all nodes but the holder.
func (l *link) announcements() (n int) {
	for _, node := range l.others() {
		n += l.Monitor.Announcements(node)
	}
	return n
}

func (l *link) Record() {
	l.began, l.announced, l.hadStandby = l.Monitor.Now(), l.announcements(), len(l.Standbys(l.Nodes, l.Holder)) > 0
}

// Moved allows for a holder that was not the last to announce the VIP when the run began. Then its own next
// announcement is no move, and that of the last run's successor is one.
func (l *link) Moved(since agent.Time) bool {
	changed := l.Monitor.AnnouncerChanged()
	return l.announcements() > l.announced && (changed > since || changed < l.began)
}

func (l *link) Reachable(unreachable []string) error {
	if nodes := cluster.Without(l.claimants(), unreachable...); len(nodes) != 1 || !l.Monitor.Answers(nodes[0]) {
		return errors.New("the VIP is not on exactly one node")
	}
	return nil
}

var errUnseated = errors.New("the holder has lost the VIP")

// seat brings the VIP to the holder, and the lab to rest.
func (l *link) seat(ctx context.Context, run *record.Run, atRest func(since agent.Time) error) error {
	const moves = 3
	for try := 0; ; try++ {
		owner, err := l.awaitOwner(ctx, run)
		if err == nil && owner == l.Holder {
			if err = l.rest(ctx, atRest); !errors.Is(err, errUnseated) {
				return err
			}
			owner, err = l.awaitOwner(ctx, run)
		}
		switch {
		case err != nil:
			return err
		case try == moves || !slices.Contains(l.Nodes, owner):
			return balancer.Unsettled{Err: l.misplaced(owner)}
		case owner != l.Holder:
			if err := l.contest.giveBack(ctx); err != nil {
				return err
			}
		}
	}
}

// misplaced says what to set if the VIP does not stay with the holder.
func (l *link) misplaced(owner string) error {
	switch {
	case owner == l.Holder:
		return fmt.Errorf("the VIP keeps leaving %q without a fault", owner)
	case !slices.Contains(l.Nodes, owner):
		return fmt.Errorf("%q has the VIP: add it to nodes, or keep the announcer off it", owner)
	case l.Lease == nil && !slices.ContainsFunc(l.podsOn(owner), replaceable):
		return fmt.Errorf("%q keeps the VIP, and nothing would replace its pod if vlab deleted it: run the announcer as a DaemonSet, or let %q preempt", owner, l.Holder)
	}
	return fmt.Errorf("the VIP keeps going to %q, and runs must start with it on %q: set holder = %[1]q, or have the announcer prefer %[2]q", owner, l.Holder)
}

// awaitOwner waits for a takeover or a double claim to end.
func (l *link) awaitOwner(ctx context.Context, run *record.Run) (owner string, err error) {
	decided := func() (err error) {
		owner, err = l.contest.owner()
		return err
	}
	err = wait.Until(ctx, l.takeover+balancer.Margin, "one node to have the VIP", decided)
	if _, late := errors.AsType[*wait.Timeout](err); !late {
		return owner, err
	}
	if cleared, failed := l.clearLeftovers(ctx, run, "before the run"); !cleared || failed != nil {
		return "", cmp.Or(failed, err)
	}
	err = wait.Until(ctx, balancer.Margin, "one node to have the VIP", decided)
	return owner, err
}

// rest sends the clients to the holder, and returns when they are served there.
func (l *link) rest(ctx context.Context, atRest func(since agent.Time) error) error {
	seated := time.Now()
	// Clients with another node's MAC are served by its kube-proxy, and would not notice the holder's loss.
	if err := l.Agents.ForgetNeighbours(ctx); err != nil {
		return err
	}
	since, err := l.Agents.Reconnect(ctx)
	if err != nil {
		return err
	}
	return wait.Until(ctx, l.takeover+restLimit, "rest", func() error {
		if owner, err := l.contest.owner(); err != nil || owner != l.Holder {
			return wait.Hopeless(errUnseated)
		}
		return cmp.Or(l.ready(), l.contest.stays(seated), atRest(since))
	})
}

// clearLeftovers removes the address from the nodes that have it beside the owner.
func (l *link) clearLeftovers(ctx context.Context, run *record.Run, when string) (cleared bool, err error) {
	return l.ClearLeftovers(ctx, run, when, l.Addresses, cluster.Without(l.Monitor.Claimants(), l.contest.Owners()...))
}

// call makes an error of work that fails.
func (l *link) call(ctx context.Context, node string, call agent.Call) (agent.Reply, error) {
	reply, err := l.Agents.Try(ctx, node, call)
	if err == nil && reply.Error != "" {
		err = fmt.Errorf("on %q: %s", node, reply.Error)
	}
	return reply, err
}
