package kubevip

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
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

// clearLeftovers removes the address from all nodes but some, for no later kube-vip does, and notes that.
func (d *driver) clearLeftovers(ctx context.Context, run *record.Run, when string, except ...string) error {
	if d.BGP != nil { // there an address draws no traffic
		return nil
	}
	// It may have any prefix length, and the action fails if it is there in no family.
	const script = `found=false; for vip; do ip -o address show dev eth0 to "$vip" | grep -q . && ip address flush dev eth0 to "$vip" && found=true; done; $found`
	remove := agent.Action{Command: []string{"sh", "-c", script, "sh"}}
	for _, address := range d.Addresses {
		remove.Command = append(remove.Command, netip.PrefixFrom(address, address.BitLen()).String())
	}
	for _, node := range cluster.Without(d.Monitor.Claimants(), except...) {
		finding := record.Finding{Kind: record.LeftoverAddress, Text: fmt.Sprintf("%s, the address was left on %q, and vlab removed it", when, node)}
		// One that has come back is somebody's claim.
		if d.sharedOn(node) || slices.Contains(run.Findings, finding) {
			continue
		}
		reply, err := d.Agents.Try(ctx, node, agent.Call{Run: &remove})
		if err != nil {
			return err
		}
		if reply.Error == "" { // or else it has just gone
			run.Findings = append(run.Findings, finding)
		}
	}
	return nil
}
