package plan

import (
	"slices"

	"vlab/schema"
)

// scheduler decides which step may start. It has no clock and starts nothing, so the executor and
// the estimate share it.
type scheduler struct {
	slots   int
	ready   readySteps
	waiting map[*Step]int // how many of those that it waits for are not over yet
	doomed  map[*Step]bool
	blocks  map[*Step][]*Step
	locked  map[schema.Addr]bool
	running map[Noise]int
}

func newScheduler(steps []*Step, parallelism int) *scheduler {
	s := &scheduler{
		slots: max(parallelism, 1), waiting: map[*Step]int{}, doomed: map[*Step]bool{}, blocks: map[*Step][]*Step{},
		locked: map[schema.Addr]bool{}, running: map[Noise]int{}, ready: readySteps{byKey: map[laneKey]*lane{}},
	}
	for _, step := range steps {
		waits := step.Waits()
		if s.waiting[step] = len(waits); len(waits) == 0 {
			s.ready.add(step)
		}
		for _, after := range waits {
			s.blocks[after] = append(s.blocks[after], step)
		}
	}
	return s
}

// start returns a step that may start now, or nil. Noisy steps go before those that need quiet,
// which are long and would hold them up.
func (s *scheduler) start() *Step {
	if s.slots == 0 {
		return nil
	}
	noisy, quiet := s.noisy(), s.running[NeedsQuiet] > 0
	step := s.ready.take(func(step *Step) bool {
		return step.Noise == Noisy && quiet || step.Noise == NeedsQuiet && noisy || s.locked[step.Lock]
	})
	if step != nil {
		s.slots--
		s.running[step.Noise]++
		s.locked[step.Lock] = !step.Lock.IsZero()
	}
	return step
}

// noisy reports whether a step that loads the host runs, or is ready to.
func (s *scheduler) noisy() bool { return s.running[Noisy] > 0 || s.ready.noisy > 0 }

// end frees what a step held.
func (s *scheduler) end(step *Step, succeeded bool) {
	s.slots++
	s.running[step.Noise]--
	delete(s.locked, step.Lock)
	s.settle(step, succeeded)
}

// settle tells the steps behind one that it is over. A step that can no longer start is over only
// when all that it waits for is, so what comes finally never overtakes a running step.
func (s *scheduler) settle(step *Step, succeeded bool) {
	for _, next := range s.blocks[step] {
		if !succeeded && slices.Contains(next.After, step) {
			s.doomed[next] = true
		}
		switch s.waiting[next]--; {
		case s.waiting[next] > 0:
		case s.doomed[next]:
			s.settle(next, false)
		default:
			s.ready.add(next)
		}
	}
}
