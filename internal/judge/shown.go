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
	return slices.DeleteFunc(Metrics(GroupsOf(c)...), func(m Metric) bool { return !c.Has(m) })
}

// Has reports whether the cell's runs have a metric, with or without a value.
func (c Cell) Has(m Metric) bool {
	return slices.ContainsFunc(c.Runs, func(run Run) bool { _, ok := run.Metrics[m.Name]; return ok })
}

// Notable returns the [Cell.Metrics] that belong in a summary: those that are expected or predicted, and those of which
// some run has something to say. Of a group's own it has only the expected ones, and leaves the rest to [Cell.ByGroup].
func (c Cell) Notable() (notable []Metric) {
	groups := GroupsOf(c)
	for _, m := range metrics {
		own := c.ofEach(m, groups)
		// The value over all groups would repeat that of the only one that counts.
		repeats := len(own) == 1 && c.expects(own[0]) && (len(groups) == 1 || !m.OfFirstTries)
		if c.Has(m) && (c.expects(m) || !repeats && c.says(m)) {
			notable = append(notable, m)
		}
		notable = append(notable, slices.DeleteFunc(own, func(m Metric) bool { return !c.expects(m) })...)
	}
	return notable
}

// ofEach returns a metric for each of the groups that has it.
func (c Cell) ofEach(m Metric, groups []string) (own []Metric) {
	for _, group := range groups {
		if m.OfClients && c.Has(m.Of(group)) {
			own = append(own, m.Of(group))
		}
	}
	return own
}

func (c Cell) says(m Metric) bool {
	_, predicted := c.Series.Predictions[m.Name]
	return m.shown == always || predicted || slices.ContainsFunc(c.Runs, func(run Run) bool {
		v := run.value(m.Name)
		if v.Missing != "" {
			return m.owed && run.Judged()
		}
		return v.Number != 0 || !m.rare
	})
}

// ByGroup returns the few metrics by which a cell's groups of clients are set side by side, or none unless it has several.
func (c Cell) ByGroup() []Metric {
	groups := GroupsOf(c)
	if len(groups) < 2 {
		return nil
	}
	waits := slices.ContainsFunc(c.Groups(), func(g record.Group) bool { return patient(g) && c.hidesWait(g.Name) })
	return slices.DeleteFunc(Metrics(), func(m Metric) bool {
		return !slices.ContainsFunc(c.ofEach(m, groups), func(own Metric) bool {
			return c.expects(m) || c.expects(own) || m.shown != inSummary && c.says(own) || waits && m.Name == blackout().Name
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
