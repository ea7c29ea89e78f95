//go:build e2e

package e2e

import (
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

type stage struct {
	Name, Setting, Loss string
	Seconds             float64
}

// checkStages requires of every run that a lab has stored, also in a replaced series, that its stages add up to its outage.
func checkStages(t *testing.T, dir string) {
	t.Helper()
	const tolerance = 0.1 // seconds
	for _, series := range storedSeries(t, dir) {
		r, err := lab{dir: dir}.report(series)
		if err != nil || len(r.Cells[0].Runs) == 0 {
			t.Errorf("the series %s has no report of its runs: %v", series, err)
			continue
		}
		for i, run := range r.Cells[0].Runs {
			byMetric := map[string][]stage{"outage": run.Stages}
			for name := range run.Metrics {
				if group, ofGroup := strings.CutSuffix(name, ".outage"); ofGroup {
					byMetric[name] = run.GroupStages[group]
				}
			}
			for name, stages := range byMetric {
				// A void run has no outage, and nor has one that did not recover.
				if outage := run.Metrics[name]; outage != nil && math.Abs(secondsOf(stages)-*outage) > tolerance {
					t.Errorf("in run %d of the series %s, %s is %v s, and its stages are %+v", i+1, series, name, *outage, stages)
				}
			}
		}
	}
}

// storedSeries returns the IDs of those that have a run.
func storedSeries(t *testing.T, dir string) (ids []string) {
	runs, err := filepath.Glob(filepath.Join(dir, ".vlab", "runs", "*", "*.run.json"))
	check(t, err)
	for _, run := range runs {
		folder := filepath.Dir(run)
		ids = append(ids, folder[strings.LastIndex(folder, "-")+1:])
	}
	return slices.Compact(ids)
}

func secondsOf(stages []stage) (sum float64) {
	for _, s := range stages {
		sum += s.Seconds
	}
	return sum
}

// spends requires that the last run's stages of one name and loss take at least so many seconds.
func (a applied) spends(t *testing.T, least float64, name, loss string) applied {
	t.Helper()
	stages := a.run(t).Stages
	if secondsOf(slices.DeleteFunc(slices.Clone(stages), func(s stage) bool { return s.Name != name || s.Loss != loss })) < least {
		t.Errorf("want at least %v s of %s with %s loss, and the stages are %+v", least, name, loss, stages)
	}
	return a
}

// losesHolder requires the stages of a holder that falls silent under a Lease of 5 s: clients wait for the Lease to expire,
// then for a successor, and next to nothing is unexplained.
func (a applied) losesHolder(t *testing.T) applied {
	t.Helper()
	stages := a.spends(t, 2, "detection", "total").run(t).Stages // a holder that has not renewed for 3 s gives up
	if len(stages) < 2 || stages[0].Setting != "lease_duration" || !slices.Contains([]string{"election", "address", "announcement"}, stages[1].Name) {
		t.Errorf("want the Lease's expiry and then a successor's steps, and the stages are %+v", stages)
	}
	if secondsOf(slices.DeleteFunc(slices.Clone(stages), func(s stage) bool { return s.Name != "unexplained" })) > 1 {
		t.Errorf("over 1 s is unexplained: %+v", stages)
	}
	return a
}
