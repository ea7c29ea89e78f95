package observe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"vlab/internal/probe"
	"vlab/providers/internal/cell/record"
)

// heal watches until the clients are steady, the cluster is healthy, and one living holder alone has
// the VIP.
func (s *Session) heal(ctx context.Context, run *record.Run) error {
	var (
		controlled = s.conn.Controlled()
		held       = s.holding()
		down       error
		well       probe.Time // when all was seen to be well
	)
	unmet, err := watch(ctx, s.healLimit(), func() (failing error) {
		if run.Marks.End, failing = s.live.steady(run.Marks.Undone, run.Settle); failing != nil || well == 0 {
			abandoned, shared := held()
			down, well = cmp.Or(abandoned, s.conn.NodesAlive()), 0
			if err := cmp.Or(failing, down, shared, controlled(), s.booted(), s.conn.Healthy(), s.serving()); err != nil {
				return err
			}
			well = s.live.now()
		}
		// Clients report in batches. A run that ended with their last one would cut a double claim short.
		// What the cluster does meanwhile, as when a deposed kube-vip restarts, is for the next rest.
		if run.Marks.End < well {
			return errors.New("the clients have not reported")
		}
		return nil
	})
	if unmet != nil {
		run.Unsettled, run.Abandoned = cmp.Or(down, unmet).Error(), down != nil
	}
	return err
}

// holding returns a check that follows the Lease from now on. It says if no living holder has the VIP,
// and if that one is not alone with it.
func (s *Session) holding() func() (abandoned, shared error) {
	if s.VIP == nil {
		return func() (_, _ error) { return nil, nil }
	}
	var (
		last    = s.lease()
		renewed time.Time
	)
	return func() (abandoned, shared error) {
		if lease := s.lease(); lease != last {
			last, renewed = lease, time.Now()
		}
		switch {
		case last.Holder == "" || last.Holder == record.Thief || time.Since(renewed) > s.VIP.Timers().Lease:
			abandoned = errors.New("nobody holds the Lease")
		case !slices.Contains(s.live.claimants(), last.Holder):
			abandoned = fmt.Errorf("%q has the Lease but not the address", last.Holder)
		}
		_, shared = s.heldBy(last.Holder)
		return abandoned, shared
	}
}
