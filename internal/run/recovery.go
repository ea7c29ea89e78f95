package run

import (
	"context"
	"errors"
	"slices"
	"time"

	"vlab/internal/agent"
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
	unmet, err := wait.Watch(ctx, t.until(lastChange(states).Add(limit)), t.recovery())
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
				return errors.New("a fault had not done its work")
			case !s.inPlace():
				continue
			case t.until(changed.Add(s.fault.Expected.Shortest)) > 0:
				return errors.New("it was too early to tell")
			case s.Moves && !t.Balancer.Moved(s.Inject):
				return errors.New("the VIP had not moved")
			case s.Removes && slices.ContainsFunc(endpoints, func(ip string) bool { return slices.Contains(s.Replicas, ip) }):
				harmed = t.Monitor.Now() // its removal may be what hurts
				return errors.New("a lost replica was still an endpoint")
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
