package custom

import (
	"cmp"
	"context"
	"errors"
	"time"

	"vlab/internal/agent"
	"vlab/internal/bgp"
	"vlab/internal/record"
	"vlab/internal/wait"
)

// routed is the driver of speakers that all advertise the VIP.
type routed struct {
	*bgp.Driver
	in *install
}

func newRouted(in *install) routed {
	return routed{&bgp.Driver{Env: in.Env, Timers: in.sessionTimers(), Nodes: in.Nodes}, in}
}

// Reset does not give speakers that have never been heard the time to back off.
func (d routed) Reset(ctx context.Context, run *record.Run, atRest func(since agent.Time) error) error {
	return d.in.reset(ctx, func() error {
		err := wait.Until(ctx, restLimit/2, "a route to the VIP", func() error {
			if !d.in.rested && d.Reachable(nil) != nil {
				return errors.New("no node advertises it to the router")
			}
			return nil
		})
		if err != nil {
			return err
		}
		return d.Driver.Reset(ctx, run, atRest)
	})
}

func (d routed) Settled(since time.Time) error { return cmp.Or(d.in.ready(), d.Driver.Settled(since)) }

func (d routed) CheckFailover(ctx context.Context, run *record.Run) error {
	if run.Abandoned {
		return d.in.revive(ctx, run, d.Settled(time.Time{}))
	}
	return d.Driver.CheckFailover(ctx, run)
}
