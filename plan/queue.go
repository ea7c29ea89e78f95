package plan

import (
	"time"

	"vlab/internal/wait"
)

// queue follows the steps that are ready and have not started.
type queue map[*Step]*turn

type turn struct {
	// obstacle has held the step back since then, and said is the last one that was reported.
	obstacle, said string
	since          time.Time
}

// report tells of each obstacle that has lasted long. It returns when to call it again, or nil.
func (q queue) report(s *scheduler, queued func(*Step, string)) <-chan time.Time {
	var next time.Duration
	noisy := s.noisy()
	for _, ready := range s.ready.all() {
		step := ready.Step
		if q[step] == nil {
			q[step] = &turn{}
		}
		t := q[step]
		if obstacle := s.obstacle(step, noisy); obstacle != t.obstacle {
			t.obstacle, t.since = obstacle, time.Now()
		}
		switch left := wait.Long - time.Since(t.since); {
		case t.obstacle == t.said:
		case left <= 0:
			t.said = t.obstacle
			queued(step, "waiting for "+t.obstacle)
		case next == 0 || left < next:
			next = left
		}
	}
	if next == 0 {
		return nil
	}
	return time.After(next)
}

// obstacle completes "waiting for", for a ready step that [scheduler.start] has passed over. It names no other step, for
// then all in a queue would have news whenever one of them ends.
func (s *scheduler) obstacle(step *Step, noisy bool) string {
	switch {
	case s.locked[step.Lock]:
		return "its turn on " + step.Lock.String()
	case step.Noise == Noisy && s.running[NeedsQuiet] > 0:
		return "the measurements to end, which its load on the host would disturb"
	case step.Noise == NeedsQuiet && noisy:
		return "the steps that load the host to end"
	default:
		return "another step to end: -parallelism allows no more at once"
	}
}
