package trend

import (
	"maps"
	"math"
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

// buildsOf splits the series of one cell. Of several copies of a series, the first gives the verdict.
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
	return withRepeatsInPlace(builds)
}

// withRepeatsInPlace moves a build that repeats an earlier one behind that. At the end of the history,
// the repeat of an old commit would seem to undo all that came after the commit.
func withRepeatsInPlace(builds []Build) (ordered []Build) {
	for _, b := range builds {
		place := len(ordered)
		for i, earlier := range slices.Backward(ordered) {
			if b.repeats(earlier) {
				place = i + 1
				break
			}
		}
		ordered = slices.Insert(ordered, place, b)
	}
	return ordered
}

// repeats reports whether two builds have one commit, and the same settings and images.
func (b Build) repeats(other Build) bool {
	sameSettings := func(x, y map[string]string) bool {
		for path, value := range x {
			if path != "id" && y[path] != value { // every creation has its own
				return false
			}
		}
		return len(x) == len(y)
	}
	return b.Commit != "" && b.Commit == other.Commit && !b.Modified && !other.Modified &&
		slices.Equal(b.Series.Images, other.Series.Images) && maps.EqualFunc(b.Series.Inputs, other.Series.Inputs, sameSettings)
}

// sample is empty if the build has no judged run, or if the metric does not apply to it.
func (b Build) sample(m judge.Metric) Sample {
	c := b.cell()
	values, lacking := c.Sample(m.Name)
	if len(values) == 0 && (!c.Has(m) || !b.owes(m)) {
		return nil
	}
	return append(values, slices.Repeat([]float64{math.Inf(1)}, lacking)...)
}

// owes reports whether runs that all lack a metric waited for it in vain. The other reason for such a lack
// is that there was nothing to wait for, as with endpoint_removal after a fault that hit no replica.
func (b Build) owes(m judge.Metric) bool {
	stayedDown := func(run judge.Run) bool { return run.Judged() && run.Metrics["outage"].Missing != "" }
	return slices.ContainsFunc(b.Runs, stayedDown) || slices.ContainsFunc(b.cell().Notable(), func(notable judge.Metric) bool { return notable.Name == m.Name })
}
