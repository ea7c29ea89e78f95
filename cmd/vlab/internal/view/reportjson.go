package view

import (
	"vlab/providers"
	"vlab/schema"
)

type reportJSON struct {
	FormatVersion int        `json:"format_version"`
	Cells         []cellJSON `json:"cells"`
}

type cellJSON struct {
	Address      schema.Addr       `json:"address"`
	Verdict      providers.Verdict `json:"verdict"`
	Reason       *string           `json:"reason"`
	Fault        string            `json:"fault"`
	Images       map[string]string `json:"images"`
	Predictions  []predictionJSON  `json:"predictions"`
	Expectations []expectationJSON `json:"expectations"`
	Runs         []runJSON         `json:"runs"`
}

type expectationJSON struct {
	Metric  string            `json:"metric"`
	Verdict providers.Verdict `json:"verdict"`
	Reason  string            `json:"reason"`
}

type runJSON struct {
	Environment string              `json:"environment"`
	Warmup      bool                `json:"warmup"`
	Void        *string             `json:"void"`
	Metrics     map[string]*float64 `json:"metrics"`
	// Missing says why a metric is null.
	Missing map[string]string `json:"missing"`
}

// ReportJSON prints judged cells as JSON.
func (u *UI) ReportJSON(cells []providers.Cell) {
	printJSON(u, reportJSON{formatVersion, each(cells, cellToJSON)})
}

func cellToJSON(c providers.Cell) cellJSON {
	out := cellJSON{
		Address: c.Series.Address, Verdict: c.Verdict, Reason: orNull(c.Reason), Fault: c.Series.Fault, Images: map[string]string{},
		Predictions: []predictionJSON{}, Expectations: []expectationJSON{}, Runs: []runJSON{},
	}
	for _, image := range c.Series.Images {
		out.Images[image.Role] = image.Source
	}
	for _, m := range providers.Metrics() {
		if band, ok := c.Series.Predictions[m.Name]; ok {
			out.Predictions = append(out.Predictions, predictionJSON{c.Series.Address, m.Name, band.Low, band.High})
		}
	}
	for _, e := range c.Expectations {
		out.Expectations = append(out.Expectations, expectationJSON(e))
	}
	for _, run := range c.Runs {
		r := runJSON{run.Environment, run.Warmup, orNull(run.Void), map[string]*float64{}, map[string]string{}}
		for name, v := range run.Metrics {
			if r.Metrics[name] = &v.Number; v.Missing != "" {
				r.Metrics[name], r.Missing[name] = nil, v.Missing
			}
		}
		out.Runs = append(out.Runs, r)
	}
	return out
}
