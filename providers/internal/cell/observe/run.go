package observe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"vlab/internal/probe"
	"vlab/providers/internal/cell/fault"
	"vlab/providers/internal/cell/record"
	"vlab/providers/internal/wait"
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
	run.Environment, run.Started, run.Clients, run.Settle = s.Environment, time.Now(), s.clientNames(), s.settle()
	run.Zones = s.Zones()
	if s.VIP != nil {
		run.Holder, run.HolderMAC, run.ARPInterval = s.VIP.Holder(), s.nodes[s.VIP.Holder()].mac, s.VIP.Timers().ARP
	}
	events, err := dir.NewWriter(run)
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
	return errors.Join(err, events.Close())
}

func (s *Session) perform(ctx context.Context, run *record.Run, events *record.Writer, doing func(string)) error {
	doing("waiting for rest")
	err := s.restAfresh(ctx)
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
	clock, err := s.outside.readClock(ctx)
	if err != nil {
		return err
	}
	run.ClockError, run.Marks.Start = clock.err, clock.now()
	s.live.startRecording(events, clock)
	s.noteState()
	defer s.noteLogs(ctx, run.Marks.Start, survey.Survey.Wall, survey.Began)

	// A fault at a fixed delay would lock onto the timers' phase, and sample one corner of a band.
	if err := wait.Sleep(ctx, run.Delay); err != nil {
		return err
	}
	first, err := s.armAtRest(ctx)
	if err != nil {
		return err
	}
	doing(s.Title)
	spoiled := s.disturb(ctx, run, first)
	if spoiled != nil && !isVoid(spoiled) {
		return spoiled
	}
	doing("healing")
	return cmp.Or(s.heal(ctx, run), spoiled)
}

// armAtRest takes a last look before the fault. Its errors are [void].
func (s *Session) armAtRest(ctx context.Context) (injection *fault.Injection, err error) {
	if s.VIP != nil {
		_, err = s.heldBy(s.VIP.Holder())
	}
	if err == nil {
		injection, err = s.Fault.Arm(ctx, bench{s})
	}
	switch {
	case err != nil:
		return nil, void{fmt.Errorf("the lab was not at rest: %w", err)}
	case s.Model.Removes && (s.deploys() || s.VIP == nil) && !slices.ContainsFunc(s.endpoints(), s.takes):
		return nil, void{errors.New("the fault would take no replica: none runs on its nodes")}
	}
	return injection, nil
}

// disturb injects the fault and undoes it, as often as it flaps. After a [void], no fault is in place.
func (s *Session) disturb(ctx context.Context, run *record.Run, injection *fault.Injection) error {
	for {
		sp := &spell{Session: s, Injection: injection}
		if err := sp.inject(ctx); err != nil {
			return fmt.Errorf("cannot inject the fault: %w", err)
		}
		spoiled := sp.prove(ctx)
		if spoiled == nil {
			spoiled = s.hold(ctx, run, sp)
		}
		if spoiled != nil && !isVoid(spoiled) {
			return spoiled
		}
		undone := sp.undo(ctx)
		if undone != nil && !isVoid(undone) {
			return undone
		}
		run.Spells = append(run.Spells, sp.Spell)
		first := run.Spells[0]
		run.Marks.Inject, run.Marks.InPlace, run.Marks.Undo, run.Marks.Undone = first.Inject, first.InPlace, sp.Undo, sp.Undone
		if err := cmp.Or(spoiled, undone); err != nil || len(run.Spells) >= s.Repeat {
			return err
		}
		var err error
		if injection, err = s.rearm(ctx, first.Inject.Add(time.Duration(len(run.Spells))*s.Every)); err != nil {
			return err
		}
	}
}

// rearm readies a flapping fault when it is due, or as soon after as its target is back.
func (s *Session) rearm(ctx context.Context, due probe.Time) (injection *fault.Injection, err error) {
	if err := wait.Sleep(ctx, due.Sub(s.live.now())); err != nil {
		return nil, err
	}
	unmet, err := watch(ctx, s.healLimit(), func() (err error) {
		injection, err = s.Fault.Arm(ctx, bench{s})
		return err
	})
	if unmet != nil {
		return nil, void{fmt.Errorf("the fault could not be repeated: %w", unmet)}
	}
	return injection, err
}

// hold keeps the fault for its fixed time, or until it has done its harm and the clients have
// recovered and stayed so.
func (s *Session) hold(ctx context.Context, run *record.Run, sp *spell) error {
	left := sp.InPlace.Add(s.holdLimit()).Sub(s.live.now())
	if s.Hold > 0 {
		return wait.Sleep(ctx, left)
	}
	unmet, err := watch(ctx, left, func() error {
		switch mac, _ := s.live.announcement(); {
		case s.live.now().Sub(sp.InPlace) < s.Model.Shortest:
			return errors.New("it is too early to tell")
		case s.Model.Moves && (mac == run.HolderMAC || s.lease().Holder == run.Holder):
			return errors.New("the VIP has not moved")
		case s.Model.Removes && slices.ContainsFunc(s.endpoints(), s.takes):
			return errors.New("a lost replica is still an endpoint")
		}
		_, err := s.live.steady(sp.InPlace, run.Settle)
		return err
	})
	run.CutShort = unmet != nil
	return err
}

// watch is a wait whose time may run out, and then unmet says what was missing. What that means is
// for the judge to say.
func watch(ctx context.Context, limit time.Duration, over func() error) (unmet, err error) {
	err = wait.Until(ctx, limit, "", over)
	if timeout, ok := errors.AsType[*wait.Timeout](err); ok {
		return timeout.Unmet, nil
	}
	return nil, err
}
