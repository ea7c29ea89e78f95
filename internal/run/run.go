// Package run performs one run of an experiment, as a list of phases over [Parts]. It reaches the world only through
// those and the time package, so that tests run it on virtual time.
package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"vlab/internal/capture"
	"vlab/internal/record"
	"vlab/internal/wait"
)

// trial is a run under way.
type trial struct {
	*Runner
	run    *record.Run
	events Writer
	doing  func(string)
	// recording is set while events are written.
	recording bool
	ledger    ledger
	// packets is nil without a capture.
	packets *capture.Buffer
}

// phase is one part of a run. The user is told what it is doing, unless that is empty.
type phase struct {
	do    func(context.Context) error
	doing string
}

func (t *trial) phases() []phase {
	return []phase{
		{t.reset, "waiting for rest"},
		{t.awaitQuietHost, ""},
		{t.startCapture, ""},
		{t.startRecording, ""},
		{t.delay, ""},
		{t.play, ""},
		{t.heal, "healing"},
		{t.stopRecording, ""},
		{t.checkUndos, ""},
		{t.checkFailover, ""},
		{t.restore, ""},
	}
}

// void is an error that spoils one run, and not those after it.
type void struct{ error }

func voidf(format string, args ...any) error { return void{fmt.Errorf(format, args...)} }

func isVoid(err error) bool {
	_, ok := errors.AsType[void](err)
	return ok
}

// Run performs one run and writes its events. It completes the summary, which the caller has begun from
// [Runner.Outline]. A run that does not count is no error: its summary says why.
// After an error faults may be in place, until the agents are stopped and the journal is replayed.
func (r *Runner) Run(ctx context.Context, run *record.Run, events Writer, doing func(string)) error {
	t := &trial{Runner: r, run: run, events: events, doing: doing, ledger: ledger{journal: r.Journal, cluster: r.e.Cluster}}
	run.Started = time.Now()
	defer r.Monitor.Stop()
	for _, p := range t.phases() {
		if p.doing != "" {
			doing(p.doing)
		}
		switch err := p.do(ctx); {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case isVoid(err):
			// Once a fault has come, a system that stays down has failed, however the run went.
			if run.Void = cmp.Or(run.Void, err.Error()); len(run.Injections) == 0 {
				return t.stopRecording(ctx)
			}
		case err != nil:
			return err
		}
	}
	return nil
}

func (t *trial) startRecording(ctx context.Context) error {
	clock, err := t.readClock(ctx)
	if err != nil {
		return err
	}
	t.Monitor.Record(t, clock)
	t.run.ClockError, t.run.Marks.Start, t.recording = clock.Error, t.Monitor.Now(), true
	t.Watches.Record()
	if t.Balancer != nil {
		t.run.HolderMAC = t.Monitor.MAC(t.run.Holder)
		t.Balancer.Record()
	}
	return nil
}

// delay keeps the fault from locking onto the timers' phase, where it would sample one corner of a band.
func (t *trial) delay(ctx context.Context) error {
	return wait.Hold(ctx, t.run.Delay, "the end of the random delay before the fault")
}

func (t *trial) stopRecording(ctx context.Context) error {
	if !t.recording {
		return nil
	}
	t.recording = false
	t.Watches.Logs(ctx, t.run.Marks)
	t.Monitor.Stop()
	return t.saveCapture(ctx)
}

func (t *trial) checkFailover(ctx context.Context) error {
	if t.Balancer == nil || t.e.Scenario.Destructive() {
		return nil
	}
	t.doing("checking that it can fail over again")
	return t.Balancer.CheckFailover(ctx, t.run)
}
