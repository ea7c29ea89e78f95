package trend

import (
	"slices"
	"time"

	"vlab/internal/judge"
	"vlab/internal/record"
)

// Build is the runs of one series that have one commit and label. They share a host and a cluster.
type Build struct {
	record.Build
	Series *record.Series
	// Runs is in the order of time, and never empty.
	Runs []judge.Run
	// Verdict is that of the series. It is empty if a later build added runs to the series.
	Verdict judge.Verdict
}

// Started returns when the first run began.
func (b Build) Started() time.Time { return b.Runs[0].Record.Started }

// Judged returns the number of runs that count.
func (b Build) Judged() int { return b.cell().Judged() }

func (b Build) cell() judge.Cell { return judge.Cell{Series: b.Series, Runs: b.Runs} }

// buildsOf splits the series of one cell, in the order of time: an old commit that runs again may be a
// roll-back, or show that the hosts have changed. Of several copies of a series, the first gives the verdict.
func buildsOf(series []judge.Cell) (builds []Build) {
	type key struct {
		series string
		build  record.Build
	}
	places, seen := map[key]int{}, map[record.RunID]bool{}
	for _, s := range series {
		for i, run := range s.Runs {
			id, k := s.Series.IDOf(run.Record), key{s.Series.ID, run.Record.Build}
			if seen[id] {
				continue
			}
			if _, known := places[k]; !known {
				places[k], builds = len(builds), append(builds, Build{Build: k.build, Series: s.Series})
			}
			b := &builds[places[k]]
			seen[id], b.Runs = true, append(b.Runs, run)
			if i == len(s.Runs)-1 && b.Verdict == "" {
				b.Verdict = s.Verdict
			}
		}
	}
	for _, b := range builds {
		slices.SortStableFunc(b.Runs, func(x, y judge.Run) int { return x.Record.Started.Compare(y.Record.Started) })
	}
	slices.SortStableFunc(builds, func(a, b Build) int { return a.Started().Compare(b.Started()) })
	return builds
}

// sample is empty if the build has no judged run, or if the metric does not apply to it.
func (b Build) sample(m judge.Metric) Sample {
	c := b.cell()
	sample := Sample(c.Ranked(m.Name))
	if len(sample.Numbers()) == 0 && (!c.Has(m) || !b.owes(m)) {
		return nil
	}
	return sample
}

// owes reports whether runs that all lack a metric waited for it in vain. The other reason for such a lack
// is that there was nothing to wait for, as with endpoint_removal after a fault that hit no replica.
func (b Build) owes(m judge.Metric) bool {
	stayedDown := func(run judge.Run) bool { return run.Judged() && run.Metrics["outage"].Missing != "" }
	return slices.ContainsFunc(b.Runs, stayedDown) || slices.ContainsFunc(b.cell().Notable(), func(notable judge.Metric) bool { return notable.Name == m.Name })
}
