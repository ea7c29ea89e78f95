package kubevip

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"vlab/internal/agent"
	"vlab/internal/balancer"
	"vlab/internal/cluster"
	"vlab/internal/monitor"
	"vlab/internal/record"
	"vlab/internal/wait"
)

// restLimit bounds each wait for the election to come to rest.
const restLimit = time.Minute

var errUnseated = errors.New("the Lease does not stay with the holder")

func (d *driver) Reset(ctx context.Context, run *record.Run, atRest func(since agent.Time) error) error {
	if err := d.checkSharing(ctx, run); err != nil {
		return err
	}
	mover := d.mover()
	defer func() {
		if mover.hung {
			text := fmt.Sprintf("before the run, kube-vip on %q left the free Lease alone, and vlab replaced it", d.Holder)
			run.Findings = append(run.Findings, record.Finding{Kind: record.NotCompeting, Text: text})
		}
	}()
	// A pod stays with the API server that it first met. Without new pods, all runs would share one draw.
	if d.AnyAPIServer && len(d.Conn.Cluster.ControlPlanes()) > 1 {
		if err := mover.replace(ctx, d.Nodes); err != nil {
			return err
		}
	}
	// What the last fault did to the holder may show only after the move.
	const tries = 3
	for range tries {
		if err := d.seat(ctx, run, mover, atRest); !errors.Is(err, errUnseated) {
			return err
		}
	}
	return balancer.Unsettled{Err: errUnseated}
}

func (d *driver) seat(ctx context.Context, run *record.Run, mover *Mover, atRest func(since agent.Time) error) error {
	if err := mover.Move(ctx); err != nil {
		return err
	}
	before := d.Monitor.Announcements(d.Holder)
	err := mover.await(ctx, restLimit+d.ARP, "rest", func() error {
		if mover.unseated() {
			return wait.Hopeless(errUnseated)
		}
		if err := d.clearLeftovers(ctx, run, "before the run", d.Holder); err != nil {
			return wait.Hopeless(err)
		}
		if err := mover.runsOn(d.Nodes); err != nil {
			return err
		}
		since, err := d.heldBy(d.Holder)
		if err != nil {
			return err
		}
		return atRest(since)
	})
	// No run can start from there, and no client would follow a move.
	timeout, ok := errors.AsType[*wait.Timeout](err)
	if ok && errors.Is(timeout.Unmet, monitor.ErrUnannounced) && d.Monitor.Announcements(d.Holder) == before {
		run.Findings = append(run.Findings, record.Finding{Kind: record.Unannounced, Text: timeout.Unmet.Error(), Fatal: true})
	}
	return err
}

// clearLeftovers removes the address from all nodes but some.
func (d *driver) clearLeftovers(ctx context.Context, run *record.Run, when string, except ...string) error {
	if d.BGP != nil { // there an address draws no traffic
		return nil
	}
	_, err := d.ClearLeftovers(ctx, run, when, d.Addresses, slices.DeleteFunc(cluster.Without(d.Monitor.Claimants(), except...), d.sharedOn))
	return err
}
