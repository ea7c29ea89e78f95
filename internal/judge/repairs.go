package judge

import (
	"slices"

	"vlab/internal/record"
)

func repairs() Metric {
	return countOfFindings("repairs", Repairs, "How many times vlab found the load balancer broken, and had to repair it. "+
		"It counts the run's findings of the kinds `not_competing`, `not_serving`, `unannounced` and `leftover_address`.")
}

func failedStandbys() Metric {
	return countOfFindings("failed_standbys", FailedStandbys, "How many times a standby failed its test. "+
		"It counts the run's findings of the kinds `not_competing` and `not_serving`.")
}

// Repairs returns the findings that the metric repairs counts.
func Repairs(run *record.Run) []record.Finding {
	return findingsOf(run, record.NotCompeting, record.NotServing, record.Unannounced, record.LeftoverAddress)
}

// FailedStandbys returns the findings that the metric failed_standbys counts.
func FailedStandbys(run *record.Run) []record.Finding {
	return findingsOf(run, record.NotCompeting, record.NotServing)
}

// Untested says why a run has not tested every standby as it was to, or is empty.
func Untested(run *record.Run) string {
	if found := findingsOf(run, record.Untested); len(found) > 0 {
		return found[0].Text
	}
	return ""
}

func findingsOf(run *record.Run, kinds ...record.FindingKind) []record.Finding {
	return slices.DeleteFunc(slices.Clone(run.Findings), func(f record.Finding) bool { return !slices.Contains(kinds, f.Kind) })
}

func countOfFindings(name string, of func(*record.Run) []record.Finding, doc string) Metric {
	return Metric{
		Name: name, Doc: doc + " A failed test of several standbys counts once for each. It is null after the finding `untested`.", Unit: Count, shown: inRuns, rare: true,
		Only: &Scope{"a cell with check_standbys = true", func(run *record.Run) bool { return run.ChecksStandbys }},
		gauge: func(run *record.Run) gauge {
			if why := Untested(run); why != "" {
				return findingGauge{Missing: why}
			}
			var count findingGauge
			for _, f := range of(run) {
				count.Number += float64(max(f.Standbys, 1))
			}
			return count
		},
	}
}

type findingGauge Value

func (findingGauge) see(record.Event) {}

func (g findingGauge) value() Value { return Value(g) }
