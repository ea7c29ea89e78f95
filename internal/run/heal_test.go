package run_test

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"vlab/internal/agent"
	"vlab/internal/workload"
)

func TestAHealEndsEarlyOnlyOnceNoRestartCanMendIt(t *testing.T) {
	for name, c := range map[string]struct {
		backOff time.Duration
		reuse   agent.Reuse
		// The load balancer has 2 s, the clients settle in 2 s, the faults last 1 s, and a scenario has a minute for restarts.
		least, most time.Duration
	}{
		"calm":             {least: 26 * s, most: 27 * s},
		"in a back-off":    {backOff: 30 * s, least: 47 * s, most: 56 * s},
		"held connections": {reuse: agent.Held, least: 82 * s, most: time.Hour},
	} {
		synctest.Test(t, func(t *testing.T) {
			e := lab(t, block{kind: "none", hold: s}, block{kind: "none", hold: s})
			e.Workload, e.Clients[0].Reuse = workload.Spec{}, c.reuse
			w := newWorld(t, e, 0)
			w.unsettled, w.backsOffUntil = errors.New("nobody holds the Lease"), w.now().Add(c.backOff)
			run, err := w.run(t.Context())
			if took := run.Marks.End.Sub(run.Marks.Undone); err != nil || !run.Abandoned || run.Unsettled != w.unsettled.Error() || took < c.least-tick || took > c.most {
				t.Errorf("%s: it ended after %s with %q, abandoned: %t, error: %v", name, took, run.Unsettled, run.Abandoned, err)
			}
		})
	}
}
