package hunt

import (
	"math"
	"slices"
	"time"

	"vlab/internal/record"
)

// draw returns a random scenario of so many faults.
func (e *explorer) draw(size int) (record.Scenario, bool) {
	w := oneOf(e.random, e.space.Workloads...)
	var faults []record.ScenarioFault
	for range size {
		faults = append(faults, e.fault(w, faults))
	}
	return e.schedule(w, faults)
}

// fault draws one to go with others. A large family gets more turns than a small one, but each of its faults fewer.
func (e *explorer) fault(w Workload, others []record.ScenarioFault) record.ScenarioFault {
	const firstTurn = 20
	family := map[string]float64{}
	for _, v := range w.Variants {
		family[v.Family]++
	}
	v := pick(e.random, w.Variants, func(v Variant) float64 {
		weight := 1 / math.Sqrt(family[v.Family])
		if e.tried[kindFeature(v.Kind)] < 1 && !has(others, v.Kind) {
			weight *= firstTurn
		}
		return weight
	})
	return e.timed(v)
}

// timed draws a fault's hold, and now and then has it flap. Some defects take more rounds than a scenario has faults.
func (e *explorer) timed(v Variant) record.ScenarioFault {
	f := v.fault(oneOf(e.random, v.Holds...))
	if e.random.IntN(8) == 0 {
		f.Repeat, f.Every = oneOf(e.random, 3, 5), f.Hold+clearance
	}
	return f
}

// schedule draws a start for each later fault that has none, or whose start no longer fits.
func (e *explorer) schedule(w Workload, faults []record.ScenarioFault) (record.Scenario, bool) {
	const mostDraws = 8
	for i := 1; i < len(faults); i++ {
		for range mostDraws {
			if _, ok := w.scenario(faults[:i+1]); ok && faults[i].Start != "" {
				break
			}
			faults[i].Start, faults[i].Pause = e.start(faults[i-1])
		}
	}
	return w.scenario(faults)
}

// start seldom waits for the clients to recover, which costs minutes if they never do.
func (e *explorer) start(previous record.ScenarioFault) (record.Start, time.Duration) {
	switch n := e.random.IntN(10); {
	case n < 3:
		return record.During, oneOf(e.random, 0, time.Second, (previous.Hold / 2).Truncate(time.Second))
	case n < 7:
		return record.Afterwards, oneOf(e.random, 0, time.Second, clearance, clearance)
	case n < 9:
		return record.AtTakeover, oneOf(e.random, 0, time.Second)
	}
	return record.AtRecovery, 0
}

// mutate changes one of the scenarios that have reached some state. It seldom drops a kind that all of them have, since
// that is likely what leads there.
func (e *explorer) mutate(parents []record.Scenario) (record.Scenario, bool) {
	const spare = 20
	parent := oneOf(e.random, parents...)
	w, faults := e.space.workload(parent), slices.Clone(parent.Faults)
	dropped := pick(e.random, faults, func(f record.ScenarioFault) float64 {
		if slices.ContainsFunc(parents, func(s record.Scenario) bool { return !has(s.Faults, f.Kind) }) {
			return spare
		}
		return 1
	})
	i := slices.IndexFunc(faults, func(f record.ScenarioFault) bool { return f.Kind == dropped.Kind })
	switch n := e.random.IntN(10); {
	case n < 6: // a new fault meets what the others have led to
		if len(faults) >= e.hunt.MaxFaults {
			faults = slices.Delete(faults, i, i+1)
		}
		faults = slices.Insert(faults, oneOf(e.random, min(i, len(faults)), len(faults), len(faults)), e.fault(w, faults))
	case n < 7:
		faults[0], faults[i] = faults[i], faults[0]
	case n < 8:
		w = oneOf(e.random, e.space.Workloads...)
	default:
		i = e.random.IntN(len(faults))
		v, ok := w.variant(faults[i])
		if !ok {
			return parent, false
		}
		faults[i] = e.timed(v)
	}
	return e.schedule(w, faults)
}

func has(faults []record.ScenarioFault, kind string) bool {
	return slices.ContainsFunc(faults, func(f record.ScenarioFault) bool { return f.Kind == kind })
}
