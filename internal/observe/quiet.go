package observe

import (
	"context"
	"time"

	"vlab/internal/agent"
	"vlab/internal/record"
	"vlab/internal/wait"
)

// quiet waits until the containers' processors have time to spare, and returns the last survey. A
// host that stays busy is only recorded: the clients' own schedule tells whether that did harm.
func (s *Session) quiet(ctx context.Context, run *record.Run) (last agent.Reply, err error) {
	const (
		sample, limit = 250 * time.Millisecond, 10 * time.Second
		mostBusy      = 0.8
	)
	began := time.Now()
	if last, err = s.outside.call(ctx, agent.Call{Survey: true}); err != nil {
		return last, err
	}
	for run.HostBusy = 1; run.HostBusy > mostBusy && run.QuietWait < limit; run.QuietWait = time.Since(began) {
		before := last.Survey
		if err := wait.Sleep(ctx, sample); err != nil {
			return last, err
		}
		if last, err = s.outside.call(ctx, agent.Call{Survey: true}); err != nil {
			return last, err
		}
		busy, idle := float64(last.Survey.Busy)-float64(before.Busy), float64(last.Survey.Idle)-float64(before.Idle)
		run.HostBusy = busy / max(busy+idle, 1)
	}
	run.HostLoad, run.HostCPUs = last.Survey.Load, last.Survey.CPUs
	return last, nil
}
