package run

import (
	"context"
	"errors"
	"slices"
	"time"

	"vlab/internal/agent"
	"vlab/internal/phrase"
	"vlab/internal/wait"
)

// awaitRecovery keeps the faults without a hold until they have done their harm, and the clients have recovered and
// stayed so. It gives up when the slowest of them has had its time, counted from the scenario's last change.
func (t *trial) awaitRecovery(ctx context.Context) error {
	var limit time.Duration
	states := t.ledger.states()
	for _, s := range states {
		if s.inPlace() {
			limit = max(limit, t.e.RecoveryLimit(s.fault))
		}
	}
	if limit == 0 {
		return nil
	}
	// What another fault has broken may outlast its undo.
	if slices.ContainsFunc(states, func(s state) bool { return !s.inPlace() }) {
		limit = max(limit, t.e.HealLimit())
	}
	unmet, err := wait.Watch(wait.For(ctx, "the clients to recover"), t.until(lastChange(states).Add(limit)), t.recovery())
	t.run.CutShort = unmet != nil
	return err
}

func lastChange(states []state) (at agent.Time) {
	for _, s := range states {
		at = max(at, s.InPlace, s.Undone)
	}
	return at
}

// recovery returns a check that is nil if the clients have recovered from all faults so far.
func (t *trial) recovery() func() error {
	var harmed agent.Time // when harm was last seen to be still to come
	return func() error {
		states := t.ledger.states()
		changed := lastChange(states)
		_, endpoints := t.Workload.Endpoints()
		var unreachable []string
		for _, s := range states {
			switch {
			case s.worked == 0:
				return wait.Awaiting(s.Fault+" to do its work", errors.New("a fault had not done its work"))
			case !s.inPlace():
				continue
			case t.until(changed.Add(s.fault.Expected.Shortest)) > 0:
				return wait.Awaiting(t.awaited(s, endpoints), errors.New("it was too early to tell"))
			case s.Moves && !t.Balancer.Moved(s.Inject):
				return wait.Awaiting(t.awaited(s, endpoints), errors.New("the VIP had not moved"))
			case len(s.lingering(endpoints)) > 0:
				harmed = t.Monitor.Now() // its removal may be what hurts
				return wait.Awaiting(t.awaited(s, endpoints), errors.New("a lost replica was still an endpoint"))
			}
			harmed, unreachable = max(harmed, s.worked), append(unreachable, s.Unreachable...)
		}
		if t.Balancer != nil {
			if err := t.Balancer.Reachable(unreachable); err != nil {
				return err
			}
		}
		_, err := t.Monitor.Steady(max(changed, harmed), t.run.Settle)
		return err
	}
}

// awaited names the first effect of a fault that is still to come.
func (t *trial) awaited(s state, endpoints []string) string {
	switch nodes := s.lingering(endpoints); {
	case s.Moves && !t.Balancer.Moved(s.Inject):
		return "the VIP to move"
	case len(nodes) == 1:
		return "the replica on " + nodes[0] + " to leave the endpoints"
	case len(nodes) > 1:
		return "the replicas on " + phrase.And(slices.Compact(nodes)) + " to leave the endpoints"
	default:
		return phrase.About(s.fault.Expected.Shortest) + " to pass, in which " + s.Fault + " may yet do harm"
	}
}

// lingering returns the node of each replica that the fault should take out of the endpoints, and has not. They are sorted.
func (s state) lingering(endpoints []string) (nodes []string) {
	for _, r := range s.hit {
		if s.Removes && slices.ContainsFunc(r.addresses, func(ip string) bool { return slices.Contains(endpoints, ip) }) {
			nodes = append(nodes, r.node)
		}
	}
	slices.Sort(nodes)
	return nodes
}
