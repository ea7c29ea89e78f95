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

func findingsOf(run *record.Run, kinds ...record.FindingKind) []record.Finding {
	return slices.DeleteFunc(slices.Clone(run.Findings), func(f record.Finding) bool { return !slices.Contains(kinds, f.Kind) })
}

func countOfFindings(name string, of func(*record.Run) []record.Finding, doc string) Metric {
	return Metric{
		Name: name, Doc: doc, Unit: Count, shown: inRuns, rare: true,
		Only:  &Scope{"a cell with check_standbys = true", func(run *record.Run) bool { return run.ChecksStandbys }},
		gauge: func(run *record.Run) gauge { return findingGauge(len(of(run))) },
	}
}

type findingGauge int

func (findingGauge) see(record.Event) {}

func (g findingGauge) value() Value { return Value{Number: float64(g)} }
