package run

import (
	"cmp"
	"context"
	"errors"
	"time"

	"vlab/internal/agent"
	"vlab/internal/experiment"
	"vlab/internal/wait"
)

// heal watches until the clients are steady, the cluster is healthy, and the VIP has settled, wherever that is.
func (t *trial) heal(ctx context.Context) error {
	var (
		marks, began = &t.run.Marks, time.Now()
		recovered    = t.Cluster.Recovering(ctx)
		calm         = t.calm()
		// hopeless is what was amiss when the lab had been calm for long enough.
		broken, hopeless error
		well             agent.Time // when all was seen to be well
	)
	unmet, err := t.Cluster.WatchThroughBackOff(wait.For(ctx, "the lab to heal"), t.e.HealLimit(), marks.Undone.Sub(marks.Inject), func() (failing error) {
		// A node that has just come back for the VIP has yet to show that it serves.
		marks.End, failing = t.Monitor.Steady(max(marks.Undone, t.Monitor.Rerouted(), t.Monitor.AnnouncerChanged()), t.run.Settle)
		broken = t.settled(began)
		if failing != nil || broken != nil || well == 0 {
			nodes, pods, replicas := t.Cluster.NodesAlive(), cmp.Or(recovered(), t.Workload.Enough()), t.Workload.AtRest()
			broken, well = cmp.Or(nodes, broken, pods), 0
			err := cmp.Or(broken, failing, replicas)
			switch overdue := calm(cmp.Or(nodes, pods, replicas) == nil); {
			case err != nil && overdue:
				hopeless = err
				return nil // this ends the watch, and hopeless says why
			case err != nil:
				return err
			}
			well = t.Monitor.Now()
		}
		// Clients report in batches. A run that ended with their last one would cut a double claim short.
		if marks.End < well {
			return wait.Awaiting("the clients' last results", errors.New("the clients have not reported"))
		}
		return nil
	})
	if unmet = cmp.Or(unmet, hopeless); unmet != nil {
		t.run.Unsettled, t.run.Abandoned = unmet.Error(), broken != nil
	}
	// What the last undo of a round did is the fault's doing. Where vlab gave up, the judge needs to know when.
	if t.e.Scenario.Any(func(s experiment.Step) bool { return s.Rounds != nil }) && !t.run.Abandoned && !t.run.CutShort {
		marks.Undo, marks.Undone = marks.End, marks.End
	}
	return err
}

// calm returns a check that is told whether nodes and pods are well. It reports whether they have been, without a restart,
// for as long as the load balancer may take. A client of the API that has been backing off during the faults may wait up to
// twice as long as they lasted. The rest of the heal's limit is for restarts that have not come.
func (t *trial) calm() func(well bool) bool {
	since, limit := time.Now(), t.e.CalmLimit()+2*t.run.Marks.Undone.Sub(t.run.Marks.Inject)
	before, _ := t.Cluster.Restarts()
	return func(well bool) bool {
		if restarts, pending := t.Cluster.Restarts(); !well || pending || restarts != before {
			since, before = time.Now(), restarts
		}
		return time.Since(since) > limit
	}
}

func (t *trial) settled(since time.Time) error {
	if t.Balancer == nil {
		return nil
	}
	return t.Balancer.Settled(since)
}
