package plan

import (
	"cmp"
	"slices"

	"vlab/schema"
)

// readySteps are those that wait for no other step, and have not started. They stand in lanes, so that a thousand steps
// behind one lock cost as little as one.
type readySteps struct {
	lanes []*lane
	byKey map[laneKey]*lane
	// added counts all that there have been, and noisy the [Noisy] ones that there are.
	added, noisy int
}

// laneKey is all that can hold a ready step back.
type laneKey struct {
	lock  schema.Addr
	noise Noise
}

// lane has at least one step.
type lane struct {
	laneKey
	steps []readyStep
}

type readyStep struct {
	*Step
	turn int
}

func (r *readySteps) add(step *Step) {
	key := laneKey{step.Lock, step.Noise}
	l := r.byKey[key]
	if l == nil {
		l = &lane{laneKey: key}
		r.byKey[key], r.lanes = l, append(r.lanes, l)
	}
	l.steps = append(l.steps, readyStep{step, r.added})
	if r.added++; step.Noise == Noisy {
		r.noisy++
	}
}

// take removes the step that has been ready longest, of those that are not held back. It returns nil if there is none.
func (r *readySteps) take(held func(*Step) bool) *Step {
	first, at := readyStep{turn: r.added}, -1
	for i, l := range r.lanes {
		if head := l.steps[0]; head.turn < first.turn && !held(head.Step) {
			first, at = head, i
		}
	}
	if at < 0 {
		return nil
	}
	l := r.lanes[at]
	if l.steps = l.steps[1:]; len(l.steps) == 0 {
		delete(r.byKey, l.laneKey)
		r.lanes = slices.Delete(r.lanes, at, at+1)
	}
	if first.Noise == Noisy {
		r.noisy--
	}
	return first.Step
}

// all returns the steps in the order in which they became ready.
func (r *readySteps) all() (all []readyStep) {
	for _, l := range r.lanes {
		all = append(all, l.steps...)
	}
	slices.SortFunc(all, func(a, b readyStep) int { return cmp.Compare(a.turn, b.turn) })
	return all
}
