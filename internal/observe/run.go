package observe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"vlab/internal/record"
	"vlab/internal/wait"
)

// void is an error that spoils one run and not the session.
type void struct{ error }

func isVoid(err error) bool {
	_, ok := errors.AsType[void](err)
	return ok
}

// Run performs one run and writes its events. It completes the summary, which the caller saves.
// A run that does not count is no error: its summary says why.
func (s *Session) Run(ctx context.Context, dir record.Dir, run *record.Run, doing func(string)) error {
	run.Environment, run.Started, run.Clients, run.Settle = s.Environment, time.Now(), s.ClientNames(), s.Settle()
	run.Zones, run.OfAPI, run.AutoHold = s.Zones(), s.OfAPI(), s.Hold == 0
	if s.VIP != nil {
		run.Holder, run.HolderMAC, run.ARPInterval = s.VIP.Holder(), s.nodes[s.VIP.Holder()].mac, s.VIP.Timers().ARP
	}
	events, err := dir.NewWriter(run, s.host.Redactor)
	if err != nil {
		return err
	}
	err = s.perform(ctx, run, events, doing)
	s.live.stopRecording()
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if isVoid(err) {
		run.Void, err = err.Error(), nil
	}
	if err = errors.Join(err, events.Close()); err != nil || len(run.Injections) == 0 {
		return err
	}
	doing("checking that it can fail over again")
	return s.checkFailover(ctx, run)
}

func (s *Session) perform(ctx context.Context, run *record.Run, events *record.Writer, doing func(string)) error {
	doing("waiting for rest")
	err := s.restAfresh(ctx, run)
	if run.RestWait = time.Since(run.Started); err != nil {
		if timeout, ok := errors.AsType[*wait.Timeout](err); ok {
			return void{fmt.Errorf("the lab was not at rest: %w", timeout)}
		}
		return err
	}
	survey, err := s.quiet(ctx, run)
	if err != nil {
		return err
	}
	clock, err := s.outside.readClock(ctx, survey)
	if err != nil {
		return err
	}
	run.ClockError, run.Marks.Start = clock.err, clock.now()
	s.live.startRecording(events, clock)
	s.noteState()
	defer s.noteLogs(ctx, run.Marks.Start)

	// A fault at a fixed delay would lock onto the timers' phase, and sample one corner of a band.
	if err := wait.Sleep(ctx, run.Delay); err != nil {
		return err
	}
	b := bench{s: s, random: rand.New(rand.NewPCG(run.Seed, 0)), doing: func(phase string) { doing(s.Title + ": " + phase) }}
	first, err := s.armAtRest(ctx, b)
	if err != nil {
		return err
	}
	doing(s.Title)
	spoiled := s.disturb(ctx, run, first)
	if spoiled != nil && !isVoid(spoiled) {
		return spoiled
	}
	doing("healing")
	if err := s.heal(ctx, run); err != nil {
		return err
	}
	if s.Fault.Rounds != nil && !run.Abandoned { // what the last undo did is the fault's doing
		run.Marks.Undo, run.Marks.Undone = run.Marks.End, run.Marks.End
	}
	return cmp.Or(spoiled, s.missed(run))
}

// disturb injects the fault and undoes it, as often as it flaps. After a [void], no fault is in place.
func (s *Session) disturb(ctx context.Context, run *record.Run, sp *spell) error {
	for {
		if err := sp.inject(ctx); err != nil {
			return fmt.Errorf("cannot inject the fault: %w", err)
		}
		spoiled := sp.prove(ctx)
		if spoiled == nil {
			spoiled = sp.hold(ctx, run)
		}
		if spoiled != nil && !isVoid(spoiled) {
			return spoiled
		}
		undone := sp.undo(ctx)
		if undone != nil && !isVoid(undone) {
			return undone
		}
		run.Injections = append(run.Injections, sp.marks)
		first := run.Injections[0]
		run.Marks.Inject, run.Marks.InPlace, run.Marks.Undo, run.Marks.Undone = first.Inject, first.InPlace, sp.marks.Undo, sp.marks.Undone
		if err := cmp.Or(spoiled, undone); err != nil || len(run.Injections) >= s.Repeat {
			return err
		}
		var err error
		if sp, err = s.rearm(ctx, sp); err != nil {
			return err
		}
	}
}

// rearm readies a flapping fault when it is due, or as soon after as its target is back.
func (s *Session) rearm(ctx context.Context, last *spell) (next *spell, err error) {
	due := last.marks.Inject.Add(s.Every)
	if rounds := s.Fault.Rounds; rounds != nil {
		due = last.marks.Undone.Add(rounds.Pause + time.Duration(last.bench.random.Float64()*float64(rounds.Jitter)))
	}
	if err := wait.Sleep(ctx, due.Sub(s.live.now())); err != nil {
		return nil, err
	}
	unmet, err := watch(ctx, s.healLimit(), func() (err error) {
		next, err = s.arm(ctx, last.bench)
		return err
	})
	if unmet != nil {
		return nil, void{fmt.Errorf("the fault could not be repeated: %w", unmet)}
	}
	return next, err
}

// watch is a wait whose time may run out, and then unmet says what was missing. What that means is
// for the judge to say.
func watch(ctx context.Context, limit time.Duration, over func() error) (unmet, err error) {
	return unmetOf(wait.Until(ctx, limit, "", over))
}

// unmetOf tells a wait whose time ran out from one that failed.
func unmetOf(err error) (unmet, failed error) {
	if timeout, ok := errors.AsType[*wait.Timeout](err); ok {
		return timeout.Unmet, nil
	}
	return nil, err
}
