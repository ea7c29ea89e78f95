package custom

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"vlab/internal/agent"
	"vlab/internal/cluster"
	"vlab/internal/kube"
	"vlab/internal/phrase"
	"vlab/internal/record"
)

// peers is the driver of announcers that agree among themselves, as by VRRP. Any of them may preempt.
type peers struct {
	link
	// restarted is set once a reset has restarted the others, and calm once they have then left the VIP to the holder.
	restarted, calm bool
	// blindAt is the number of frozen announcers with which even new pods have not taken over, or else zero.
	blindAt int
}

func newPeers(in *install) *peers {
	d := &peers{}
	d.link = link{install: in, contest: d, takeover: in.LongestTakeover}
	return d
}

func (d *peers) Reset(ctx context.Context, run *record.Run, atRest func(since agent.Time) error) error {
	return d.reset(ctx, func() error { return d.seat(ctx, run, atRest) })
}

// Owners prefers a successor to a lost owner, whose kernel may still answer.
func (d *peers) Owners() []string {
	nodes := d.Monitor.Answerers()
	if len(nodes) < 2 {
		return nodes
	}
	if i := slices.IndexFunc(nodes, d.Monitor.Announces); i >= 0 {
		return nodes[i : i+1]
	}
	return cluster.Without(nodes, d.Holder)
}

func (d *peers) owner() (string, error) { return d.answerer() }

// giveBack restarts all others at once, so that the holder is the only one to miss the owner.
func (d *peers) giveBack(ctx context.Context) error {
	d.restarted = true
	return d.restart(ctx, d.others()...)
}

// stays waits for a node that has just started to take the VIP, which would leave the fault on a standby.
func (d *peers) stays(since time.Time) error {
	if !d.calm && time.Since(since) < d.takeover && time.Since(d.started(d.others())) < d.takeover {
		return errors.New("another node may yet preempt")
	}
	d.calm = d.restarted
	return nil
}

// started returns when the announcer last started on any of some nodes.
func (d *peers) started(nodes []string) (last time.Time) {
	for _, pod := range d.podsOn(nodes...) {
		for _, status := range pod.Status.ContainerStatuses {
			if running := status.State.Running; running != nil && running.StartedAt.After(last) {
				last = running.StartedAt.Time
			}
		}
	}
	return last
}

// Settled waits for a holder that may take the VIP back, since what that costs the clients belongs to the heal.
func (d *peers) Settled(since time.Time) error {
	owner, err := d.owner()
	if err = cmp.Or(d.ready(), err); err != nil || owner == d.Holder {
		return err
	}
	if time.Since(since) < d.takeover || time.Since(d.started([]string{d.Holder})) < d.takeover {
		return fmt.Errorf("%q may yet take the VIP back", d.Holder)
	}
	return nil
}

// CheckFailover freezes the owner, which unlike a restart lasts until a standby has had its time.
func (d *peers) CheckFailover(ctx context.Context, run *record.Run) error {
	return d.checkFailover(ctx, run, false, func(owner string, standbys []string) error {
		return d.test(ctx, run, []string{owner}, standbys)
	})
}

// test has a standby follow the last of some owners. The others are frozen already. If none follows, new pods show whether
// that is the run's doing, or whether this announcer does not watch its peers' processes, or needs a quorum.
func (d *peers) test(ctx context.Context, run *record.Run, owners, standbys []string) error {
	names := phrase.And(phrase.Quoted(standbys))
	if len(owners) != d.blindAt {
		if followed, err := d.passOn(ctx, run, owners, standbys); followed || err != nil {
			return err
		}
		if err := d.restart(ctx, standbys...); err != nil {
			return err
		}
		followed, err := d.passOn(ctx, run, owners, standbys)
		if followed {
			text := fmt.Sprintf("the announcer on %s no longer competes: it took over from %q only after vlab had restarted it", names, owners[len(owners)-1])
			run.Findings = append(run.Findings, record.Finding{Kind: record.NotCompeting, Text: text, Fatal: len(owners) == 1, Standbys: len(standbys)})
		}
		if followed || err != nil {
			return err
		}
		d.blindAt = len(owners)
	}
	why := fmt.Errorf("even a new announcer on %s does not take over while that on %s is frozen", names, phrase.And(phrase.Quoted(owners)))
	if len(d.Addresses) > 1 {
		why = fmt.Errorf("%w. If the two VIPs can go to different nodes, give each IP family its own vip block", why)
	}
	noteUntested(run, why)
	return nil
}

// passOn freezes the last owner's announcer until a standby serves the clients, and reports whether one took the VIP.
// vlab cannot choose that standby. So to test each, it freezes one successor after the other.
func (d *peers) passOn(ctx context.Context, run *record.Run, owners, standbys []string) (followed bool, err error) {
	owner := owners[len(owners)-1]
	pids, err := d.processes(ctx, owner)
	if len(pids) == 0 { // a signal to none is one to all
		return false, cmp.Or(err, fmt.Errorf("the announcer has no process on %q", owner))
	}
	// The node's agent resumes them if vlab does not. Each later standby may need two tries and a new pod.
	freeze := agent.Fault{
		ID: "check-" + rand.Text(), Expiry: time.Duration(2*len(standbys)-1) * (d.takeover + run.Settle + restLimit),
		Inject: []agent.Action{{Signal: agent.Stop, PIDs: pids}}, Undo: []agent.Action{{Signal: agent.Continue, PIDs: pids}},
	}
	if _, err := d.call(ctx, owner, agent.Call{Inject: &freeze}); err != nil {
		return false, err
	}
	successor, found, err := d.follow(ctx, run, standbys)
	if found != nil {
		found.Fatal = len(owners) == 1
		run.Findings = append(run.Findings, *found)
	}
	if rest := cluster.Without(standbys, successor); successor != "" && err == nil && run.ChecksStandbys && len(rest) > 0 {
		err = d.test(ctx, run, append(slices.Clone(owners), successor), rest)
	}
	_, thawErr := d.call(ctx, owner, agent.Call{Undo: freeze.ID})
	return successor != "", cmp.Or(err, thawErr)
}

func (d *peers) processes(ctx context.Context, node string) (pids []int, err error) {
	reply, err := d.call(ctx, node, agent.Call{Survey: true})
	if err != nil {
		return nil, err
	}
	for _, pod := range d.podsOn(node) {
		for _, process := range reply.Survey.Processes {
			if slices.Contains(kube.ContainerIDs(pod, ""), process.Container) {
				pids = append(pids, process.PID)
			}
		}
	}
	return pids, nil
}

func (*peers) Close(context.Context) error { return nil }
