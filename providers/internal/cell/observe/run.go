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
	"vlab/providers/internal/wait"
)

// void is an error that spoils one run and not the session.
type void struct{ error }

// Run performs one run and writes its events. It completes the summary, which the caller saves.
// A run that does not count is no error: its summary says why.
func (s *Session) Run(ctx context.Context, dir record.Dir, run *record.Run, doing func(string)) error {
	run.Environment, run.Started, run.Clients, run.Settle = s.Environment, time.Now(), s.clientNames(), s.settle()
	if s.VIP != nil {
		run.Holder, run.HolderMAC = s.VIP.Holder(), s.nodes[s.VIP.Holder()].mac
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
	if v, ok := errors.AsType[void](err); ok {
		run.Void, err = v.Error(), nil
	}
	return errors.Join(err, events.Close())
}

func (s *Session) perform(ctx context.Context, run *record.Run, events *record.Writer, doing func(string)) error {
	doing("waiting for rest")
	if err := s.rest(ctx); err != nil {
		if timeout, ok := errors.AsType[*wait.Timeout](err); ok {
			return void{fmt.Errorf("the lab was not at rest: %w", timeout)}
		}
		return err
	}
	clock, err := s.outside.readClock(ctx)
	if err != nil {
		return err
	}
	survey, err := s.outside.call(ctx, probe.Call{Survey: true})
	if err != nil {
		return err
	}
	run.ClockError, run.HostLoad, run.HostCPUs, run.Marks.Start = clock.err, survey.Survey.Load, survey.Survey.CPUs, clock.now()
	s.live.startRecording(events, clock)
	s.noteState()
	defer s.noteLogs(ctx, run.Marks.Start, survey.Survey.Wall, survey.Began)

	// A fault at a fixed delay would lock onto the timers' phase, and sample one corner of a band.
	if err := wait.Sleep(ctx, run.Delay); err != nil {
		return err
	}
	b := &bench{Session: s, marks: &run.Marks}
	if err := s.stillAtRest(ctx, b); err != nil {
		return void{fmt.Errorf("the lab was not at rest: %w", err)}
	}

	if slices.ContainsFunc(s.Workload.Nodes, s.takes) && !slices.ContainsFunc(s.endpoints(), s.takes) {
		return void{errors.New("the fault would take no replica: a taint keeps them off its nodes")}
	}

	doing(s.Fault.String())
	if err := s.Fault.Inject(ctx, b); err != nil {
		return fmt.Errorf("cannot inject the fault: %w", err)
	}
	var spoiled error
	if err := s.Fault.Proof(ctx, b); err != nil {
		spoiled = void{fmt.Errorf("the fault did not take: %w", err)}
	} else if err := s.hold(ctx, run); err != nil {
		return err
	}

	doing("healing")
	expired, err := b.undo(ctx)
	if err != nil {
		return err
	}
	if expired && spoiled == nil {
		spoiled = void{errors.New("the fault expired before vlab ended it: the host stalled or slept")}
	}
	if err := s.heal(ctx, run); err != nil {
		return err
	}
	return spoiled
}

func (s *Session) stillAtRest(ctx context.Context, b *bench) error {
	if s.VIP != nil {
		if _, err := s.heldBy(s.VIP.Holder()); err != nil {
			return err
		}
	}
	return s.Fault.Absent(ctx, b)
}

// hold keeps the fault for its fixed time, or until it has done its harm and the clients have
// recovered and stayed so.
func (s *Session) hold(ctx context.Context, run *record.Run) error {
	left := run.Marks.InPlace.Add(s.holdLimit()).Sub(s.live.now())
	if s.Hold > 0 {
		return wait.Sleep(ctx, left)
	}
	unmet, err := watch(ctx, left, func() error {
		switch mac, _ := s.live.announcement(); {
		case s.live.now().Sub(run.Marks.InPlace) < s.Model.Shortest:
			return errors.New("it is too early to tell")
		case s.Model.Moves && (mac == run.HolderMAC || s.lease().Holder == run.Holder):
			return errors.New("the VIP has not moved")
		case slices.ContainsFunc(s.endpoints(), s.takes):
			return errors.New("a lost replica is still an endpoint")
		}
		_, err := s.live.steady(run.Marks.InPlace, run.Settle)
		return err
	})
	run.CutShort = unmet != nil
	return err
}

// heal watches until the clients are steady, and one living holder alone has the VIP.
func (s *Session) heal(ctx context.Context, run *record.Run) error {
	var (
		last      = s.lease()
		renewed   time.Time
		abandoned error
	)
	unmet, err := watch(ctx, s.healLimit(), func() (err error) {
		if run.Marks.End, err = s.live.steady(run.Marks.Undone, run.Settle); s.VIP == nil {
			return err
		}
		if lease := s.lease(); lease != last {
			last, renewed = lease, time.Now()
		}
		switch abandoned = nil; {
		case last.Holder == "" || time.Since(renewed) > s.VIP.Timers().Lease:
			abandoned = errors.New("nobody holds the Lease")
		case !slices.Contains(s.live.claimants(), last.Holder):
			abandoned = fmt.Errorf("%q has the Lease but not the address", last.Holder)
		}
		_, shared := s.heldBy(last.Holder)
		return cmp.Or(err, abandoned, shared)
	})
	if unmet != nil {
		run.Unsettled, run.Abandoned = cmp.Or(abandoned, unmet).Error(), abandoned != nil
	}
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
