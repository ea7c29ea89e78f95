package run

import (
	"context"
	"fmt"
	"math"
	"time"

	"vlab/internal/agent"
	"vlab/internal/monitor"
	"vlab/internal/record"
	"vlab/internal/wait"
)

func (t *trial) survey(ctx context.Context) (agent.Reply, error) {
	return t.Agents.Call(ctx, monitor.Outside, agent.Call{Survey: true})
}

// awaitQuietHost waits until the containers' processors have time to spare. A host that stays busy is only
// recorded: the clients' own schedule tells whether that did harm.
func (t *trial) awaitQuietHost(ctx context.Context) error {
	const sample = 250 * time.Millisecond
	limit := 10 * time.Second
	if t.e.Untimed {
		limit = time.Second
	}
	run, began, pending := t.run, time.Now(), wait.Begin(ctx, "a quiet host")
	defer pending.End()
	last, err := t.survey(ctx)
	if err != nil {
		return err
	}
	for run.HostBusy = 1; run.HostBusy > record.QuietBusy && run.QuietWait < limit; run.QuietWait = time.Since(began) {
		before := last.Survey
		if err := wait.Sleep(ctx, sample); err != nil {
			return err
		}
		if last, err = t.survey(ctx); err != nil {
			return err
		}
		busy, idle := float64(last.Survey.Busy)-float64(before.Busy), float64(last.Survey.Idle)-float64(before.Idle)
		run.HostBusy = busy / max(busy+idle, 1)
		pending.Lacks(fmt.Errorf("its processors are %.0f%% busy", 100*run.HostBusy))
	}
	run.HostLoad, run.HostCPUs = last.Survey.Load, last.Survey.CPUs
	return nil
}

// readClock keeps the quickest of some round trips, in whose middle the agent read its clock.
func (t *trial) readClock(ctx context.Context) (monitor.Clock, error) {
	const trips = 8
	best := monitor.Clock{Error: math.MaxInt64}
	survey, err := t.survey(ctx)
	if err != nil {
		return best, err
	}
	for range trips {
		sent := time.Now()
		reply, err := t.Agents.Call(ctx, monitor.Outside, agent.Call{})
		if err != nil {
			return best, err
		}
		if half := time.Since(sent) / 2; half < best.Error {
			best = monitor.Clock{Host: sent.Add(half), Agent: reply.Began, Wall: survey.Survey.Wall.Add(reply.Began.Sub(survey.Began)), Error: half}
		}
	}
	return best, nil
}
