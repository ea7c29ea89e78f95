package hunt

import (
	"slices"

	"vlab/internal/record"
)

// simpler returns the scenarios that are a step simpler than one, the fewest faults first. A run with a violation may wait
// minutes for its heal, so the largest steps come before those that would each need such a run.
func simpler(space Space, s record.Scenario) (all []record.Scenario) {
	own := space.workload(s)
	add := func(w Workload, faults []record.ScenarioFault) {
		smaller, ok := w.scenario(faults)
		if !ok { // a fault has lost what it waited for
			smaller, ok = w.scenario(inSequence(faults))
		}
		if ok {
			all = append(all, smaller)
		}
	}
	// The last fault is the likeliest cause, since no other has come to mend its harm.
	for i := len(s.Faults) - 1; i >= 0 && len(s.Faults) > 2; i-- {
		add(own, s.Faults[i:i+1])
	}
	for i := range slices.Backward(s.Faults) {
		add(own, slices.Delete(slices.Clone(s.Faults), i, i+1))
	}
	for i, f := range s.Faults {
		if f.Repeat > 0 {
			faults := slices.Clone(s.Faults)
			faults[i].Repeat, faults[i].Every = 0, 0
			add(own, faults)
		}
	}
	for _, w := range space.Workloads {
		if len(w.Args) < len(s.Workload) && among(w.Args, s.Workload) {
			add(w, s.Faults)
		}
	}
	for i, f := range s.Faults {
		if plain, ok := own.variant(record.ScenarioFault{Kind: f.Kind}); ok && f.Variant != "" && len(f.Args) > 0 {
			faults := slices.Clone(s.Faults)
			faults[i].Variant, faults[i].Family = plain.Name, plain.Family
			add(own, faults)
		}
	}
	if slices.ContainsFunc(s.Faults, func(f record.ScenarioFault) bool { return f.Start != "" && f.Start != record.Afterwards }) {
		add(own, inSequence(s.Faults))
	}
	return all
}

// inSequence has each fault begin when the one before is over.
func inSequence(faults []record.ScenarioFault) []record.ScenarioFault {
	faults = slices.Clone(faults)
	for i := range faults {
		faults[i].Start, faults[i].Pause = record.Afterwards, clearance
	}
	return faults
}
