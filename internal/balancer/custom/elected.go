package custom

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"vlab/internal/agent"
	"vlab/internal/election"
	"vlab/internal/predict"
	"vlab/internal/record"
)

// elected is the driver of announcers that compete for a Lease under their nodes' names.
type elected struct {
	link
	lease lease
}

// lease is the announcer's on a live cluster.
type lease interface {
	holder() string
	History() election.History
	Renewed(since time.Time, duration time.Duration) bool
	// check returns nil once it is seen to be as the user has described it.
	check(context.Context) error
	// give returns when it names a node, whose elector then takes it for its own.
	give(ctx context.Context, node string) error
	record()
	close(context.Context) error
}

func newElected(in *install, l lease) *elected {
	d := &elected{lease: l}
	d.link = link{install: in, contest: d, takeover: in.Failover(predict.Situation{}).LongestHeal}
	return d
}

func (d *elected) Reset(ctx context.Context, run *record.Run, atRest func(since agent.Time) error) error {
	return d.reset(ctx, func() error {
		if !d.rested {
			if err := d.lease.check(ctx); err != nil {
				return err
			}
		}
		return d.seat(ctx, run, atRest)
	})
}

func (d *elected) Record() {
	d.link.Record()
	d.lease.record()
}

func (d *elected) Owners() []string {
	if holder := d.lease.holder(); slices.Contains(d.Conn.Cluster.Nodes(), holder) {
		return []string{holder}
	}
	return nil
}

func (d *elected) owner() (string, error) {
	holder := d.lease.holder()
	if holder == "" || !d.lease.Renewed(time.Time{}, d.Lease.Lease) {
		return "", errors.New("nobody holds the Lease")
	}
	switch answerer, err := d.answerer(); {
	case err != nil:
		return "", fmt.Errorf("the Lease names %q, and %w", holder, err)
	case answerer != holder:
		return "", fmt.Errorf("the Lease names %q, and %q answers for the VIP", holder, answerer)
	}
	return holder, nil
}

func (d *elected) giveBack(ctx context.Context) error { return d.lease.give(ctx, d.Holder) }

func (*elected) stays(time.Time) error { return nil } // an elector never preempts

func (d *elected) Settled(since time.Time) error {
	_, err := d.owner()
	if err == nil && !d.lease.Renewed(since, d.Lease.Lease) {
		err = errors.New("nobody renews the Lease")
	}
	return cmp.Or(d.ready(), err)
}

// CheckFailover gives the Lease to a standby: the holder, where it has to go anyway, or else one that the run has disturbed.
func (d *elected) CheckFailover(ctx context.Context, run *record.Run) error {
	seen := d.lease.History()
	disturbed := func(node string) bool {
		return slices.Contains(seen.Holders, node) || slices.ContainsFunc(run.Injections, func(in record.Injection) bool { return slices.Contains(in.Nodes, node) })
	}
	// Every candidate has felt what kept the holder from renewing.
	return d.checkFailover(ctx, run, seen.Silence >= d.Lease.Renew, func(_ string, standbys []string) error {
		tested := []string{standbys[max(slices.IndexFunc(standbys, disturbed), 0)]}
		switch {
		case run.ChecksStandbys:
			tested = standbys
		case slices.Contains(standbys, d.Holder):
			tested = []string{d.Holder}
		}
		served := false
		for i, standby := range tested {
			found, err := d.passTo(ctx, run, standby)
			if served = served || found == nil; found != nil {
				// One that does not compete leaves the Lease to the others. One that does not serve keeps it.
				found.Fatal = !served && (found.Kind == record.NotServing || i == len(standbys)-1)
				run.Findings = append(run.Findings, *found)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// passTo gives the Lease to a standby. It returns a finding unless that then serves the clients.
func (d *elected) passTo(ctx context.Context, run *record.Run, standby string) (*record.Finding, error) {
	if err := d.lease.give(ctx, standby); err != nil {
		return nil, err
	}
	if successor, found, err := d.follow(ctx, run, []string{standby}); successor != "" || err != nil {
		return found, err
	}
	text := fmt.Sprintf("the announcer on %q no longer competes: it was given the Lease and did not take the VIP, and vlab restarted it", standby)
	return &record.Finding{Kind: record.NotCompeting, Text: text}, d.restart(ctx, standby)
}

func (d *elected) Close(ctx context.Context) error { return d.lease.close(ctx) }
