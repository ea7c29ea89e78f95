package judge

import (
	"fmt"
	"maps"
	"slices"

	"vlab/internal/stats"
)

// Disagreement is an environment whose runs differ from those of a cell's others by more than chance.
type Disagreement struct {
	Metric, Environment string
	// Reason gives the medians of both sides.
	Reason string
}

// disagreements tests each environment against the rest, in each of the metrics that varies. The
// tests share the 5% of false alarms evenly.
func (c Cell) disagreements(metrics []Metric) (found []Disagreement) {
	own := map[string][]Run{}
	for _, run := range c.Runs {
		if run.Judged() {
			own[run.Environment] = append(own[run.Environment], run)
		}
	}
	environments := slices.Sorted(maps.Keys(own))
	if len(environments) < 2 {
		return nil
	}
	tested, others := environments, "the others"
	if len(environments) == 2 {
		tested, others = environments[:1], environments[1] // the second test would be the same
	}
	metrics = slices.DeleteFunc(metrics, func(m Metric) bool { return len(slices.Compact(c.Ranked(m.Name))) == 1 })
	level := (1 - stats.Confidence) / float64(len(tested)*len(metrics))
	for _, env := range tested {
		rest := slices.DeleteFunc(slices.Clone(c.Runs), func(run Run) bool { return run.Environment == env })
		for _, m := range metrics {
			if here, there := (Cell{Runs: own[env]}).Ranked(m.Name), (Cell{Runs: rest}).Ranked(m.Name); stats.PValue(here, there) <= level {
				found = append(found, Disagreement{m.Name, env, fmt.Sprintf("%s has a median of %s on %s, and of %s on %s",
					m.Name, m.Unit.Format(stats.Median(here)), env, m.Unit.Format(stats.Median(there)), others)})
			}
		}
	}
	return found
}
