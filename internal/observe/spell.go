package observe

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
	"vlab/internal/fault"
	"vlab/internal/lab"
	"vlab/internal/record"
	"vlab/internal/wait"
)

// spell is one injection of the fault, from its undo's journal to its undo.
type spell struct {
	*Session
	*fault.Injection
	bench bench
	marks record.Injection
}

// expiryGrace is how long a keeper waits for vlab's undo after the hold's limit.
const expiryGrace = 5 * time.Second

// limit is the longest that the fault stays in place.
func (sp *spell) limit() time.Duration {
	if sp.Work != nil {
		return max(sp.holdLimit(), sp.Model.Longest)
	}
	return sp.holdLimit()
}

// expiry is how long after the injection the keepers end the fault by themselves.
func (sp *spell) expiry() time.Duration { return sp.limit() + expiryGrace }

func (sp *spell) inject(ctx context.Context) error {
	if err := sp.journal(ctx); err != nil {
		return err
	}
	kept, err := sp.callKeepers(ctx, slices.Collect(maps.Keys(sp.Kept)), func(node string) agent.Call {
		return agent.Call{Inject: &agent.Fault{Inject: sp.Kept[node].Inject, Undo: sp.Kept[node].Undo, Expiry: sp.expiry()}}
	})
	sp.marks.Inject, sp.marks.InPlace, sp.marks.Nodes = kept.Began, kept.Ended, sp.Nodes
	if err == nil && sp.Do != nil {
		err = sp.Do(ctx)
		sp.marks.InPlace = max(sp.marks.InPlace, sp.live.now())
	}
	return err
}

func (sp *spell) journal(ctx context.Context) error {
	undo := map[string][]agent.Action{}
	for node, kept := range sp.Kept {
		if len(kept.Undo) == 0 {
			continue
		}
		undo[sp.Cluster.Container(node)] = kept.Undo
		if kept.Untried || sp.tried[node] {
			continue
		}
		// The undo is harmless now, and trying it keeps a node that lacks a tool from getting stuck.
		for _, action := range kept.Undo {
			if err := sp.nodes[node].run(ctx, action); err != nil {
				return fmt.Errorf("its undo would not work: %w", err)
			}
		}
		sp.tried[node] = true
	}
	if len(undo) == 0 {
		return nil
	}
	if err := sp.host.Journal(sp.Cluster, undo); err != nil {
		return fmt.Errorf("cannot journal the undo: %w", err)
	}
	return nil
}

// prove returns a [void] if the fault did not take. It also notes the replicas that it hit, and
// the nodes that clients cannot reach.
func (sp *spell) prove(ctx context.Context) error {
	if sp.Proof != nil {
		if err := sp.Proof(ctx); err != nil {
			return void{fmt.Errorf("the fault did not take: %w", err)}
		}
	}
	if sp.Fault.OfReplicas && sp.hitsOnlyUnused() {
		return void{errors.New("the fault hit only replicas that no client was using")}
	}
	for _, pod := range sp.Replicas {
		sp.marks.Replicas = append(sp.marks.Replicas, pod.Status.PodIP)
	}
	switch {
	case sp.VIP == nil:
	case sp.Fault.Cuts && sp.Fault.Rounds == nil: // as its proof has shown
		sp.marks.Unreachable = sp.Fault.Takes
	case sp.Fault.MayCut:
		for _, node := range sp.Nodes {
			silent, err := fault.Silent(ctx, sp.bench, node, cmp.Or(sp.backend.port, lab.APIPort), min(sp.Clients.Timeout, time.Second))
			if err != nil {
				return err
			}
			if silent {
				sp.marks.Unreachable = append(sp.marks.Unreachable, node)
			}
		}
	}
	return nil
}

// hold keeps the fault until its work is done, and then for its fixed time, or until it has done its
// harm and the clients have recovered and stayed so.
func (sp *spell) hold(ctx context.Context, run *record.Run) error {
	left := func(limit time.Duration) time.Duration { return sp.marks.InPlace.Add(limit).Sub(sp.live.now()) }
	settled := sp.marks.InPlace
	if sp.Work != nil {
		err := sp.Work(ctx, left(sp.limit()))
		if timeout, ok := errors.AsType[*wait.Timeout](err); ok {
			// Quiet clients prove nothing of a drain that never took place.
			return void{fmt.Errorf("the fault did not finish: %w", timeout)}
		} else if err != nil {
			return err
		}
		settled = sp.live.now()
	}
	if sp.Hold > 0 {
		return wait.Sleep(ctx, left(sp.Hold))
	}
	unmet, err := watch(ctx, left(sp.limit()), func() error {
		hit := func(e endpoint) bool { return slices.Contains(sp.marks.Replicas, e.ip) }
		switch mac, _ := sp.live.announcement(); {
		case left(sp.Model.Shortest) > 0:
			return errors.New("it is too early to tell")
		case sp.Model.Moves && (mac == run.HolderMAC || sp.lease().Holder == run.Holder):
			return errors.New("the VIP has not moved")
		case sp.Model.Removes && slices.ContainsFunc(sp.readyEndpoints(), hit):
			settled = sp.live.now() // its removal may be what hurts
			return errors.New("a lost replica is still an endpoint")
		case sp.VIP != nil && !sp.claimedOnce():
			return errors.New("the VIP is not on exactly one node")
		}
		_, err := sp.live.steady(settled, run.Settle)
		return err
	})
	run.CutShort = run.CutShort || unmet != nil
	return err
}

// claimedOnce reports whether exactly one of the nodes that clients can reach has the VIP, and answers for it.
func (sp *spell) claimedOnce() bool {
	claimants := slices.DeleteFunc(sp.live.claimants(), func(node string) bool { return slices.Contains(sp.marks.Unreachable, node) })
	return len(claimants) == 1 && slices.Contains(sp.live.answerers(), sp.nodes[claimants[0]].mac)
}

// undo ends the fault. The error is a [void] if it had expired before.
func (sp *spell) undo(ctx context.Context) error {
	resumed := slices.DeleteFunc(slices.Collect(maps.Keys(sp.Kept)), func(node string) bool { return slices.Contains(sp.PowerCycle, node) })
	kept, err := sp.callKeepers(ctx, resumed, func(string) agent.Call { return agent.Call{Undo: true} })
	sp.marks.Undo, sp.marks.Undone = kept.Began, kept.Ended
	kept.Expired = sp.hasUndo() && (kept.Expired || kept.Began.Sub(sp.marks.InPlace) > sp.expiry())
	if err == nil && sp.Undo != nil {
		err = sp.Undo(ctx)
		sp.marks.Undone = max(sp.marks.Undone, sp.live.now())
	}
	if err == nil && len(sp.PowerCycle) > 0 {
		sp.marks.Rebooted = sp.PowerCycle
		sp.marks.Undone, err = sp.powerCycle(ctx, sp.PowerCycle)
	}
	if err != nil {
		return fmt.Errorf("cannot undo the fault: %w", err)
	}
	if err := sp.host.ClearJournal(sp.Cluster); err != nil || !kept.Expired {
		return err
	}
	return void{errors.New("the fault expired before vlab ended it: the host stalled or slept")}
}

// hasUndo is false for a fault that happens once, and so cannot expire.
func (sp *spell) hasUndo() bool {
	return sp.Undo != nil || slices.ContainsFunc(slices.Collect(maps.Values(sp.Kept)), func(kept fault.Kept) bool { return len(kept.Undo) > 0 })
}

// callKeepers calls the probes on some nodes at once, and merges their replies. Without nodes, the
// times are now.
func (sp *spell) callKeepers(ctx context.Context, nodes []string, call func(node string) agent.Call) (agent.Reply, error) {
	var (
		group errgroup.Group
		mu    sync.Mutex
		all   agent.Reply
	)
	for _, node := range nodes {
		group.Go(func() error {
			reply, err := sp.nodes[node].call(ctx, call(node))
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
	if len(nodes) == 0 {
		all.Began = sp.live.now()
		all.Ended = all.Began
	}
	return all, err
}
