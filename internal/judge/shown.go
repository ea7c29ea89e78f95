package judge

import (
	"slices"

	"vlab/internal/record"
)

// prominence is where views show a metric that nothing is expected of.
type prominence int

const (
	inSummary prominence = iota
	// inRuns takes a column in the table of runs, which has room for few.
	inRuns
	// always is inRuns, even if no run has a value.
	always
)

// Metrics returns those that the cell's runs have, in the order of reports.
func (c Cell) Metrics() []Metric {
	return slices.DeleteFunc(Metrics(GroupsOf(c)...), func(m Metric) bool {
		return !slices.ContainsFunc(c.Runs, func(run Run) bool { _, ok := run.Metrics[m.Name]; return ok })
	})
}

// Notable returns the [Cell.Metrics] that belong in a summary: those that are expected or predicted,
// and those of which some run has something to say.
func (c Cell) Notable() []Metric {
	return slices.DeleteFunc(c.Metrics(), func(m Metric) bool {
		_, predicted := c.Series.Predictions[m.Name]
		return m.shown != always && !predicted && !c.expects(m) && !slices.ContainsFunc(c.Runs, func(run Run) bool {
			v := run.value(m.Name)
			if v.Missing != "" {
				return m.owed && run.Judged()
			}
			return v.Number != 0 || !m.rare
		})
	})
}

// Main returns the few [Cell.Notable] metrics that are shown run by run.
func (c Cell) Main() []Metric {
	return slices.DeleteFunc(c.Notable(), func(m Metric) bool { return m.shown == inSummary && !c.expects(m) })
}

func (c Cell) expects(m Metric) bool {
	return slices.ContainsFunc(c.Series.Expectations, func(e record.Expectation) bool { return e.Metric == m.Name }) ||
		slices.ContainsFunc(c.Expectations, func(e Expectation) bool { return e.Metric == m.Name })
}
