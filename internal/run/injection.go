package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"vlab/internal/agent"
	"vlab/internal/cluster"
	"vlab/internal/experiment"
	"vlab/internal/fault"
	"vlab/internal/record"
	"vlab/internal/wait"
)

// injection is one use of a fault, from its undo's journal to its undo.
type injection struct {
	armed  *fault.Injection
	id     string
	expiry time.Duration
	// state is written by the goroutine of the injection's step, through the ledger.
	state
}

// state is how far an injection has got.
type state struct {
	record.Injection
	fault experiment.Fault
	// owners had the VIP before it.
	owners []string
	// worked is when it was proven and had done its work.
	worked agent.Time
	// hit has the pods whose addresses are in Replicas.
	hit []replica
}

type replica struct {
	node      string
	addresses []string
}

func (s state) inPlace() bool { return s.Undone == 0 }

// inject puts a fault in place. After a [void], what there is of it ends with the others.
func (t *trial) inject(ctx context.Context, in *injection) error {
	if err := t.ledger.admit(in); err != nil {
		return err
	}
	if err := t.tryUndo(ctx, in); err != nil {
		return t.blocked(in, fmt.Errorf("cannot inject the fault: its undo would not work: %w", err))
	}
	done, err := t.callKeepers(ctx, slices.Collect(maps.Keys(in.armed.Actions)), func(node string) agent.Call {
		actions := in.armed.Actions[node]
		return agent.Call{Inject: &agent.Fault{ID: in.id, Inject: actions.Inject, Undo: actions.Undo, Expiry: in.expiry}}
	})
	if err != nil {
		return fmt.Errorf("cannot inject the fault: %w", err)
	}
	if in.armed.Do != nil {
		if err := in.armed.Do(ctx); err != nil {
			return t.blocked(in, fmt.Errorf("cannot inject the fault: %w", err))
		}
		done.Ended = max(done.Ended, t.Monitor.Now())
	}
	t.ledger.update(func() { in.Inject, in.InPlace, in.Nodes = done.Began, done.Ended, in.armed.Nodes })
	return nil
}

// blocked turns an injection's error into a [void] if another fault may be its cause, as when that has stalled the
// API server. If it recurs when the others have been undone, it ends the apply.
func (t *trial) blocked(in *injection, err error) error {
	for _, other := range t.ledger.states() {
		if err != nil && !isVoid(err) && other.Step != in.Step && other.inPlace() {
			return voidf("while %s was in place: %w", other.Fault, err)
		}
	}
	return err
}

// tryUndo keeps a node that lacks a tool from getting stuck. The undo is harmless while the fault is not in place.
func (t *trial) tryUndo(ctx context.Context, in *injection) error {
	var group errgroup.Group
	for node, actions := range in.armed.Actions {
		if actions.Untried {
			continue
		}
		if _, tried := t.tried.LoadOrStore(fmt.Sprint(in.Step, node), true); tried {
			continue
		}
		group.Go(func() error {
			for _, action := range actions.Undo {
				if _, err := t.Agents.Call(ctx, node, agent.Call{Run: &action}); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

// prove returns a [void] if the fault did not take, or did not finish its work.
func (t *trial) prove(ctx context.Context, in *injection) error {
	if err := in.armed.Proof(ctx); err != nil {
		return void{err}
	}
	unreachable := in.armed.Unreachable
	for _, other := range t.ledger.states() {
		// A look cannot tell whose doing it is that a node is silent.
		if in.fault.MayIsolate && other.fault.Isolates && (other.inPlace() || other.Undone > in.Inject) {
			unreachable = cluster.Without(unreachable, other.Nodes...)
		}
	}
	t.ledger.update(func() {
		for _, pod := range in.armed.Replicas {
			r := replica{node: t.e.Cluster.Node(pod.Spec.NodeName)}
			for _, address := range pod.Status.PodIPs {
				r.addresses = append(r.addresses, address.IP)
			}
			in.hit, in.Replicas = append(in.hit, r), append(in.Replicas, r.addresses...)
		}
		in.Unreachable, in.SilentIn, in.Removes = unreachable, in.armed.SilentIn, in.fault.Expected.Removes && len(in.Replicas) > 0
	})
	worked := in.InPlace
	if in.armed.Work != nil {
		err := in.armed.Work(ctx, t.until(in.InPlace.Add(t.e.WorkLimit(t.e.Scenario[in.Step], in.fault))))
		if timeout, ok := errors.AsType[*wait.Timeout](err); ok {
			// Quiet clients prove nothing of a drain that never took place.
			return voidf("the fault did not finish: %w", timeout)
		} else if err != nil {
			return cmp.Or(context.Cause(ctx), err)
		}
		worked = t.Monitor.Now()
	}
	t.ledger.update(func() { in.worked = worked })
	return nil
}

func (t *trial) until(at agent.Time) time.Duration { return at.Sub(t.Monitor.Now()) }

// end undoes an injection, unless it stays until [trial.restore]. The error is a [void] if it had expired before.
func (t *trial) end(ctx context.Context, in *injection) (err error) {
	done := agent.Reply{Began: t.Monitor.Now(), Ended: t.Monitor.Now()}
	if !in.fault.Stays {
		done, err = t.undo(ctx, in)
	}
	if err != nil && !isVoid(err) {
		return err
	}
	t.ledger.update(func() { in.Undo, in.Undone, in.Rebooted = done.Began, done.Ended, in.armed.PowerCycle })
	return err
}

func (t *trial) undo(ctx context.Context, in *injection) (agent.Reply, error) {
	resumed := cluster.Without(slices.Collect(maps.Keys(in.armed.Actions)), in.armed.PowerCycle...)
	done, err := t.callKeepers(ctx, resumed, func(string) agent.Call { return agent.Call{Undo: in.id} })
	if err == nil && in.armed.Undo != nil {
		err = in.armed.Undo(ctx)
		done.Ended = max(done.Ended, t.Monitor.Now())
	}
	for _, node := range in.armed.PowerCycle {
		if err == nil {
			pending := wait.Begin(ctx, node+" to boot")
			done.Ended, err = t.Cluster.PowerCycle(ctx, node)
			pending.End()
		}
	}
	if err != nil {
		return done, fmt.Errorf("cannot undo the fault: %w", err)
	}
	expired := in.hasUndo() && (done.Expired || done.Began.Sub(in.InPlace) > in.expiry)
	if err := t.ledger.close(in); err != nil || !expired {
		return done, err
	}
	return done, voidf("the fault expired before vlab ended it: the host stalled or slept")
}

// hasUndo is false for a fault that happens once, and so cannot expire.
func (in *injection) hasUndo() bool {
	return in.armed.Undo != nil || slices.ContainsFunc(slices.Collect(maps.Values(in.armed.Actions)), func(a fault.NodeActions) bool { return len(a.Undo) > 0 })
}

// checkUndos notes the faults that are still seen after the heal.
func (t *trial) checkUndos(ctx context.Context) error {
	for _, in := range t.ledger.all {
		if in.armed.Gone == nil {
			continue
		}
		if err := in.armed.Gone(ctx); err != nil {
			t.run.Findings = append(t.run.Findings, record.Finding{Kind: record.Unsettled, Text: record.AfterHeal + ", " + err.Error()})
		}
	}
	t.run.Findings = slices.Compact(t.run.Findings)
	return nil
}

// restore undoes the faults that have stayed through the run.
func (t *trial) restore(ctx context.Context) error {
	for _, in := range t.ledger.lastFirst() {
		t.doing("undoing " + in.fault.String())
		_, err := t.undo(ctx, in)
		// The run has been measured, and the next one will not start before the lab is at rest.
		if timeout, ok := errors.AsType[*wait.Timeout](err); ok {
			t.run.Findings = append(t.run.Findings, record.Finding{Kind: record.Unsettled, Text: "after the run, vlab " + timeout.Error()})
			err = t.ledger.close(in)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// callKeepers calls the agents on some nodes at once, and merges their replies. Without nodes, the times are now.
func (t *trial) callKeepers(ctx context.Context, nodes []string, call func(node string) agent.Call) (agent.Reply, error) {
	if len(nodes) == 0 {
		now := t.Monitor.Now()
		return agent.Reply{Began: now, Ended: now}, nil
	}
	var (
		group errgroup.Group
		mu    sync.Mutex
		all   agent.Reply
	)
	for _, node := range nodes {
		group.Go(func() error {
			reply, err := t.Agents.Call(ctx, node, call(node))
			mu.Lock()
			defer mu.Unlock()
			if all.Began == 0 || reply.Began < all.Began {
				all.Began = reply.Began
			}
			all.Ended, all.Expired = max(all.Ended, reply.Ended), all.Expired || reply.Expired
			return err
		})
	}
	err := group.Wait()
	return all, err
}
