package judge

import (
	"slices"

	"vlab/internal/record"
)

func repairs() Metric {
	return Metric{
		Name: "repairs", Unit: Count, shown: inRuns,
		Doc: "How many times vlab found the load balancer broken, and had to repair it. " +
			"It counts the run's findings of the kinds `not_competing`, `not_serving`, `unannounced` and `leftover_address`.",
		Only:  &Scope{"a cell with check_standbys = true", func(run *record.Run) bool { return run.ChecksStandbys }},
		gauge: func(run *record.Run) gauge { return repairGauge{run} },
	}
}

// Repairs returns the findings that the metric repairs counts.
func Repairs(run *record.Run) []record.Finding {
	kinds := []record.FindingKind{record.NotCompeting, record.NotServing, record.Unannounced, record.LeftoverAddress}
	return slices.DeleteFunc(slices.Clone(run.Findings), func(f record.Finding) bool { return !slices.Contains(kinds, f.Kind) })
}

type repairGauge struct{ run *record.Run }

func (repairGauge) see(record.Event) {}

func (g repairGauge) value() Value { return Value{Number: float64(len(Repairs(g.run)))} }
