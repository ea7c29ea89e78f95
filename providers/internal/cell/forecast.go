package cell

import (
	"vlab/internal/judge"
	"vlab/internal/record"
	"vlab/plan"
)

// Forecast is what a plan can say about one metric of a cell.
type Forecast struct {
	Metric judge.Metric
	// Before is the band of the series that the plan starts from. Either band may be nil.
	Before, Band *record.Band
	// Measured is the last median, or nil.
	Measured *float64
	// Expected words the expectations.
	Expected []string
}

// Forecasts returns the metrics of a planned cell about which there is something to say.
func (p Provider) Forecasts(cell *plan.Resource, in *plan.Plan) []Forecast {
	bands := experiments(cell.Args, in.Planned)[0].Model.Bands
	var (
		before   map[string]record.Band
		measured map[string]float64
	)
	if prior := in.Prior.Get(cell.Addr); prior != nil {
		measured = metrics.Get(prior.Computed)
		if in.Supposed() {
			before = experiments(prior.Args, in.Prior)[0].Model.Bands
		} else if series, err := p.dir(prior).Series(); err == nil { // if it mattered, there would be no plan
			before = series.Predictions
		}
	}
	var forecasts []Forecast
	expected := expectations(cell.Args)
	implied := judge.Implied(expected, nil)
	for _, m := range judge.Metrics() {
		f := Forecast{Metric: m, Before: lookup(before, m.Name), Band: lookup(bands, m.Name), Measured: lookup(measured, m.Name)}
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
		if f.Band != nil || f.Before != nil || f.Expected != nil {
			forecasts = append(forecasts, f)
		}
	}
	return forecasts
}

func lookup[T any](m map[string]T, key string) *T {
	if value, ok := m[key]; ok {
		return new(value)
	}
	return nil
}
