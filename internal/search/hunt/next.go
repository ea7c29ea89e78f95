package hunt

import (
	"slices"
	"time"

	"vlab/internal/record"
)

// Next returns the scenario to play after a shard's trials, unless the hunt is over. A violation is followed up before
// anything else is explored. The budget decides only where the hunt ends, so a larger one goes on as if it had always been.
func Next(h *record.Hunt, space Space, trials []Trial) (next record.Scenario, ok bool) {
	suspects := suspectsOf(trials)
	// A leftover address may turn up while a graver violation is shrunk, and then has to wait.
	slices.SortStableFunc(suspects, func(a, b *suspect) int { return a.rank() - b.rank() })
	for _, s := range suspects {
		if next, ok := s.next(space, trials); ok {
			next.Origin = s.origin
			return next, spent(trials)+s.shown.Took <= h.Budget
		}
	}
	if h.Scenarios > 0 && judged(trials) >= h.Scenarios || spent(trials)+usualTime(trials) > h.Budget {
		return next, false
	}
	if next, ok = retry(trials); !ok {
		next, ok = newExplorer(h, space, trials, suspects).choose()
	}
	next.Purpose = record.Explore
	return next, ok
}

// usualTime is the mean of the trials without a violation.
func usualTime(trials []Trial) time.Duration {
	var sum, n time.Duration
	for _, t := range trials {
		if t.Violation == nil {
			sum, n = sum+t.Took, n+1
		}
	}
	return sum / max(n, 1)
}

// retry returns the last scenario if bad luck has spoiled it, and not too often.
func retry(trials []Trial) (record.Scenario, bool) {
	const mostTries = 3
	if len(trials) == 0 {
		return record.Scenario{}, false
	}
	last := trials[len(trials)-1]
	tries := count(trials, func(t Trial) bool { return t.Unlucky && key(t.Scenario) == key(last.Scenario) })
	return bare(last.Scenario), last.explores() && last.Unlucky && tries < mostTries
}

// bare drops what belongs to one trial of a scenario.
func bare(s record.Scenario) record.Scenario {
	return record.Scenario{Workload: s.Workload, Faults: s.Faults}
}
