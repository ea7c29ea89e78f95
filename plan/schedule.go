package plan

import (
	"slices"

	"vlab/schema"
)

// scheduler decides which step may start. It has no clock and starts nothing, so the executor and
// the estimate share it.
type scheduler struct {
	slots   int
	ready   []*Step
	waiting map[*Step]int // how many of those that it waits for are not over yet
	doomed  map[*Step]bool
	blocks  map[*Step][]*Step
	locked  map[schema.Addr]bool
	running map[Noise]int
}

func newScheduler(steps []*Step, parallelism int) *scheduler {
	s := &scheduler{
		slots: max(parallelism, 1), waiting: map[*Step]int{}, doomed: map[*Step]bool{}, blocks: map[*Step][]*Step{},
		locked: map[schema.Addr]bool{}, running: map[Noise]int{},
	}
	for _, step := range steps {
		waits := step.Waits()
		if s.waiting[step] = len(waits); len(waits) == 0 {
			s.ready = append(s.ready, step)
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
	noisy := s.noisy()
	for i, step := range s.ready {
		if s.locked[step.Lock] || step.Noise == Noisy && s.running[NeedsQuiet] > 0 || step.Noise == NeedsQuiet && noisy {
			continue
		}
		s.ready = slices.Delete(s.ready, i, i+1)
		s.slots--
		s.running[step.Noise]++
		s.locked[step.Lock] = !step.Lock.IsZero()
		return step
	}
	return nil
}

// noisy reports whether a step that loads the host runs, or is ready to.
func (s *scheduler) noisy() bool {
	return s.running[Noisy] > 0 || slices.ContainsFunc(s.ready, func(step *Step) bool { return step.Noise == Noisy })
}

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
			s.ready = append(s.ready, next)
		}
	}
}
