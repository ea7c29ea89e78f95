package observe

import (
	"context"
	"fmt"
	"net"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"vlab/internal/probe"
	"vlab/providers/internal/cell/record"
)

// bench implements [fault.Bench] for one run.
type bench struct {
	*Session
	marks *record.Marks
	kept  []string // the nodes with a fault in place
}

// expiryGrace is how long a keeper waits for vlab's undo after the hold's limit.
const expiryGrace = 5 * time.Second

func (b *bench) Keep(ctx context.Context, nodes []string, inject, undo []probe.Action) (err error) {
	journal := map[string][]probe.Action{}
	for _, node := range nodes {
		// The undo is harmless now, and trying it keeps a node that lacks a tool from getting stuck.
		for _, action := range undo {
			if _, err := b.nodes[node].call(ctx, probe.Call{Run: &action}); err != nil {
				return fmt.Errorf("its undo would not work: %w", err)
			}
		}
		journal[b.Cluster.Container(node)] = undo
	}
	if err := b.host.Journal(b.Cluster, journal); err != nil {
		return fmt.Errorf("cannot journal the undo: %w", err)
	}
	b.kept = nodes
	all, err := b.callKeepers(ctx, probe.Call{Inject: &probe.Fault{Inject: inject, Undo: undo, Expiry: b.holdLimit() + expiryGrace}})
	b.marks.Inject, b.marks.InPlace = all.Began, all.Ended
	return err
}

// undo ends the fault, and reports whether it had expired before.
func (b *bench) undo(ctx context.Context) (expired bool, err error) {
	all, err := b.callKeepers(ctx, probe.Call{Undo: true})
	if err != nil {
		return false, fmt.Errorf("cannot undo the fault: %w", err)
	}
	b.marks.Undo, b.marks.Undone = all.Began, all.Ended
	return all.Expired, b.host.ClearJournal(b.Cluster)
}

// callKeepers calls the probes on all faulted nodes at once, and merges their replies.
func (b *bench) callKeepers(ctx context.Context, call probe.Call) (probe.Reply, error) {
	replies := make([]probe.Reply, len(b.kept))
	var group errgroup.Group
	for i, node := range b.kept {
		group.Go(func() (err error) {
			replies[i], err = b.nodes[node].call(ctx, call)
			return err
		})
	}
	err := group.Wait()
	now := b.live.now()
	all := probe.Reply{Began: now, Ended: now}
	for i, reply := range replies {
		if i == 0 {
			all = reply
		}
		all.Began, all.Ended, all.Expired = min(all.Began, reply.Began), max(all.Ended, reply.Ended), all.Expired || reply.Expired
	}
	return all, err
}

func (b *bench) Reachable(ctx context.Context, node string, within time.Duration) (bool, error) {
	const kubeletPort = "10250"
	reply, err := b.outside.try(ctx, probe.Call{Dial: &probe.Dial{Address: net.JoinHostPort(b.nodes[node].ip, kubeletPort), Timeout: within}})
	return reply.Error == "", err
}

func (b *bench) Frozen(ctx context.Context, node, process string) (bool, error) {
	reply, err := b.nodes[node].call(ctx, probe.Call{Survey: true})
	if err != nil {
		return false, err
	}
	return slices.Contains(reply.Survey.Stopped, process), nil
}
