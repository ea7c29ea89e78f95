package observe

import (
	"cmp"
	"context"
	"errors"
	"time"

	"vlab/internal/agent"
	"vlab/internal/kube"
	"vlab/internal/record"
)

// heal watches until the clients are steady, the cluster is healthy, and one living holder alone has
// the VIP.
func (s *Session) heal(ctx context.Context, run *record.Run) error {
	var (
		controlled = s.conn.Controlled()
		held       = s.holding()
		broken     error
		well       agent.Time // when all was seen to be well
	)
	unmet, err := s.watchThroughBackOff(ctx, run, s.healLimit(), func() (failing error) {
		run.Marks.End, failing = s.live.steady(run.Marks.Undone, run.Settle)
		if broken = held(); failing != nil || broken != nil || well == 0 {
			broken, well = cmp.Or(s.conn.NodesAlive(), broken, controlled(), s.booted(), s.conn.Healthy(), s.enough()), 0
			if err := cmp.Or(broken, failing, s.serving()); err != nil {
				return err
			}
			well = s.live.now()
		}
		// Clients report in batches. A run that ended with their last one would cut a double claim short.
		if run.Marks.End < well {
			return errors.New("the clients have not reported")
		}
		return nil
	})
	if unmet != nil {
		run.Unsettled, run.Abandoned = unmet.Error(), broken != nil
	}
	return err
}

// watchThroughBackOff is [watch], with more time if a kubelet still holds a container back when the limit has passed.
func (s *Session) watchThroughBackOff(ctx context.Context, run *record.Run, limit time.Duration, over func() error) (unmet, err error) {
	const first, longest = 10 * time.Second, 5 * time.Minute
	if unmet, err = watch(ctx, limit, over); unmet == nil || len(s.conn.View.Pods.Where(kube.BackingOff)) == 0 {
		return unmet, err
	}
	// Each pause is twice the last, so it is about as long as the container has been failing.
	return watch(ctx, min(run.Marks.Undone.Sub(run.Marks.Inject)+first, longest), over)
}

// holding returns a check that follows the Lease from now on. It is nil if a living holder alone has the VIP.
func (s *Session) holding() func() error {
	if s.VIP == nil {
		return func() error { return nil }
	}
	var (
		last    = s.lease()
		renewed time.Time
	)
	return func() error {
		if lease := s.lease(); lease != last {
			last, renewed = lease, time.Now()
		}
		if last.Holder == "" || last.Holder == record.Nobody || time.Since(renewed) > s.VIP.Timers().Lease {
			return errors.New("nobody holds the Lease")
		}
		_, err := s.heldBy(last.Holder)
		return err
	}
}
