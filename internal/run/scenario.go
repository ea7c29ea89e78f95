package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"vlab/internal/agent"
	"vlab/internal/cluster"
	"vlab/internal/experiment"
	"vlab/internal/phrase"
	"vlab/internal/wait"
)

// track is the course of one step of the scenario.
type track struct {
	*trial
	experiment.Step
	index  int
	random *rand.Rand
	// due is when the step was to start.
	due agent.Time
	// first is the step's first injection as it was when it came into place, which closes began.
	first state
	began chan struct{}
}

// play performs the scenario, with a goroutine for each step. After a [void], no fault is in place but those that stay.
func (t *trial) play(ctx context.Context) error {
	tracks := make([]*track, len(t.e.Scenario))
	for i, step := range t.e.Scenario {
		tracks[i] = &track{trial: t, Step: step, index: i, random: rand.New(rand.NewPCG(t.run.Seed, uint64(i))), began: make(chan struct{})}
	}
	// When one step fails, the others stop waiting. They finish an injection or an undo that is under way.
	waiting, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var all sync.WaitGroup
	failures := make([]error, len(tracks))
	for i, tr := range tracks {
		all.Go(func() {
			if failures[i] = tr.blame(tr.follow(ctx, waiting, tracks[:i])); failures[i] != nil {
				stop(failures[i])
			}
		})
	}
	all.Wait()
	if i := slices.IndexFunc(failures, func(err error) bool { return err != nil && !isVoid(err) }); i >= 0 {
		return failures[i]
	}
	spoiled := context.Cause(waiting)
	if spoiled == nil {
		if err := t.awaitRecovery(ctx); err != nil {
			return err
		}
	}
	if err := t.endAll(ctx); err != nil && (spoiled == nil || !isVoid(err)) {
		return err
	}
	for _, tr := range tracks[1:] {
		spoiled = cmp.Or(spoiled, tr.blame(tr.late()))
	}
	return cmp.Or(spoiled, t.missed())
}

// endAll ends the faults that are still in place, and writes all injections into the record.
func (t *trial) endAll(ctx context.Context) (spoiled error) {
	marks := &t.run.Marks
	var together agent.Time
	for _, in := range t.ledger.lastFirst() {
		if !in.inPlace() {
			continue
		}
		err := t.end(ctx, in)
		if err != nil && !isVoid(err) {
			return err
		}
		spoiled, together = cmp.Or(spoiled, err), cmp.Or(together, in.Undo)
	}
	states := t.ledger.states()
	slices.SortStableFunc(states, func(a, b state) int { return cmp.Compare(a.Inject, b.Inject) })
	for _, s := range states {
		t.run.Injections = append(t.run.Injections, s.Injection)
		marks.Inject, marks.InPlace = states[0].Inject, states[0].InPlace
		marks.Undo, marks.Undone = cmp.Or(together, max(marks.Undo, s.Undo)), max(marks.Undone, s.Undone)
	}
	return spoiled
}

// blame says which of several faults an error is about.
func (tr *track) blame(err error) error {
	if err == nil || len(tr.e.Scenario) == 1 {
		return err
	}
	return fmt.Errorf("fault %d (%s): %w", tr.index+1, tr.Kind, err)
}

// follow injects the step's fault when it is due, and ends it as often as it has a hold.
func (tr *track) follow(ctx, waiting context.Context, earlier []*track) error {
	if err := tr.awaitStart(waiting, earlier); err != nil {
		return err
	}
	tr.due = tr.Monitor.Now()
	in, err := tr.armFirst(waiting)
	for n := 1; err == nil; n++ {
		if err := tr.inject(ctx, in); err != nil {
			return err
		}
		if n == 1 {
			tr.first = in.state
			close(tr.began)
		}
		if err := tr.prove(waiting, in); err != nil || tr.Hold == 0 {
			return err
		}
		if err := wait.Hold(waiting, tr.until(in.InPlace.Add(tr.Hold)), "the end of the "+phrase.Duration(tr.Hold)+" hold of "+in.Fault); err != nil {
			return err
		}
		if err := tr.end(ctx, in); err != nil || n >= tr.Repeat {
			return tr.blocked(in, err)
		}
		in, err = tr.armAgain(waiting, in)
	}
	return err
}

// awaitStart returns when the step is due.
func (tr *track) awaitStart(ctx context.Context, earlier []*track) error {
	if len(earlier) == 0 {
		return nil
	}
	from := earlier[0]
	if tr.Cue != experiment.TimeZero {
		from = earlier[len(earlier)-1]
	}
	select {
	case <-from.began:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	cued := from.first.InPlace
	if tr.Cue != experiment.TimeZero {
		condition := tr.recovery()
		if tr.Cue == experiment.Takeover {
			condition = func() error { return tr.takenOverFrom(from.first.owners) }
		}
		limit := tr.e.CueLimit(tr.index)
		if unmet, err := wait.Watch(wait.For(ctx, "the clients to recover before "+tr.Title), limit, condition); err != nil {
			return err
		} else if unmet != nil {
			return voidf("it never started, for after %s %w", phrase.About(limit), unmet)
		}
		cued = tr.Monitor.Now()
	}
	return wait.Hold(ctx, tr.until(cued.Add(tr.After)), "the end of the "+phrase.Duration(tr.After)+" before "+tr.Title)
}

func (t *trial) takenOverFrom(owners []string) error {
	if len(cluster.Without(t.owners(), owners...)) == 0 {
		return wait.Awaiting("another node to take the VIP over", errors.New("no other node had taken the VIP over"))
	}
	return nil
}

func (t *trial) owners() []string {
	if t.Balancer == nil {
		return nil
	}
	return t.Balancer.Owners()
}

// late returns a [void] if a later step came so late that the run was not the scenario that the user wrote. An earlier
// fault can hold it up, as a stalled API server does.
func (tr *track) late() error {
	const mostLate, together = time.Second, 250 * time.Millisecond
	in := tr.first
	if delay := in.Inject.Sub(tr.due); delay > mostLate {
		return voidf("it began %s late", phrase.About(delay))
	}
	for _, other := range tr.run.Injections {
		if other.Step != tr.index && other.Inject < tr.due && tr.due.Add(together) < other.Undo && other.Undo <= in.InPlace {
			return voidf("it took %s to come into place, and by then %s had ended", phrase.About(in.InPlace.Sub(tr.due)), other.Fault)
		}
	}
	return nil
}

// missed returns a [void] if chance led every round of a fault to nodes that clients do not need.
func (t *trial) missed() error {
	for i, step := range t.e.Scenario {
		mattered := func(s state) bool {
			return s.Step == i && (len(s.Replicas) > 0 || len(cluster.Without(s.owners, s.Nodes...)) < len(s.owners))
		}
		if step.Rounds != nil && !t.run.OfAPI && !slices.ContainsFunc(t.ledger.states(), mattered) {
			return voidf("no round took a replica or the VIP's holder")
		}
	}
	return nil
}
