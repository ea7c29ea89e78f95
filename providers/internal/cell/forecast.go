package cell

import (
	"iter"
	"slices"

	"vlab/internal/judge"
	"vlab/internal/record"
	"vlab/plan"
)

// mainMetrics are those whose lack of a band a plan explains, even if nothing is expected of them.
var mainMetrics = []string{"takeover", "outage", "connection_stall", "connections_broken"}

var allMetrics = judge.Metrics()

// Forecasts returns the metrics of a planned cell about which there is something to say.
func (p Provider) Forecasts(cell *plan.Resource, in *plan.Plan) []judge.Forecast {
	planned := checked(cell)
	bands, outline := planned.Scenario.Prediction().Bands, planned.Outline()
	var (
		before   map[string]record.Band
		measured map[string]float64
	)
	if prior := in.Prior.Get(cell.Addr); prior != nil {
		measured = metrics.Get(prior.Computed)
		if in.Hypothetical() {
			before = p.Experiment(prior, in.Prior).Scenario.Prediction().Bands
		} else if series, err := p.Dir(prior).Series(); err == nil { // if it mattered, there would be no plan
			before = series.Predictions
		}
	}
	forecasts := make([]judge.Forecast, 0, len(bands)+len(mainMetrics))
	expected := Expectations(cell.Args)
	implied := judge.Implied(expected, nil, outline.Groups)
	for m := range byMetric(outline.GroupNames()) {
		f := judge.Forecast{Metric: m, Before: lookup(before, m.Name), Band: lookup(bands, m.Name), Measured: lookup(measured, m.Name)}
		for _, e := range expected {
			if e.Metric == m.Name {
				f.Expected = append(f.Expected, judge.Describe(e, nil))
			}
		}
		for _, e := range implied {
			if e.Metric == m.Name && f.Band != nil {
				f.Expected = append(f.Expected, judge.Describe(e.Expectation, nil)+", like "+e.From)
			}
		}
		if f.Band == nil && (f.Expected != nil || slices.Contains(mainMetrics, m.Plain().Name)) && m.In(&outline) {
			f.Unpredicted = planned.WhyUnpredicted(m)
		}
		if f.Band != nil || f.Before != nil || f.Expected != nil || f.Unpredicted != "" {
			forecasts = append(forecasts, f)
		}
	}
	return forecasts
}

// byMetric returns all metrics, each followed by that of each group.
func byMetric(groups []string) iter.Seq[judge.Metric] {
	return func(yield func(judge.Metric) bool) {
		for _, m := range allMetrics {
			if !yield(m) {
				return
			}
			for _, group := range groups {
				if m.OfClients && !yield(m.Of(group)) {
					return
				}
			}
		}
	}
}

func lookup[T any](m map[string]T, key string) *T {
	if value, ok := m[key]; ok {
		return new(value)
	}
	return nil
}
