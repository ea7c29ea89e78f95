package view

import (
	"time"

	"vlab/providers"
	"vlab/schema"
)

type reportJSON struct {
	FormatVersion int        `json:"format_version"`
	Cells         []cellJSON `json:"cells"`
	Errors        []string   `json:"errors"`
}

type cellJSON struct {
	Address      schema.Addr         `json:"address"`
	Series       string              `json:"series"`
	Started      time.Time           `json:"started"`
	Verdict      providers.Verdict   `json:"verdict"`
	Reason       *string             `json:"reason"`
	Fault        string              `json:"fault"`
	Images       map[string]string   `json:"images"`
	Predictions  []predictionJSON    `json:"predictions"`
	Expectations []expectationJSON   `json:"expectations"`
	Medians      map[string]*float64 `json:"medians"`
	Runs         []runJSON           `json:"runs"`
}

type expectationJSON struct {
	Metric  string            `json:"metric"`
	Verdict providers.Verdict `json:"verdict"`
	Reason  string            `json:"reason"`
}

type runJSON struct {
	Number      int                 `json:"number"`
	Environment string              `json:"environment"`
	Warmup      bool                `json:"warmup"`
	Void        *string             `json:"void"`
	Metrics     map[string]*float64 `json:"metrics"`
	// Missing says why a metric is null.
	Missing map[string]string `json:"missing"`
}

// ReportJSON prints judged cells as JSON.
func (u *UI) ReportJSON(r providers.Report) {
	printJSON(u, reportJSON{formatVersion, each(r.Cells, cellToJSON), append([]string{}, r.Errors...)})
}

func cellToJSON(c providers.Cell) cellJSON {
	out := cellJSON{
		Address: c.Series.Address, Series: c.Series.ID, Started: c.Series.Started, Verdict: c.Verdict, Reason: orNull(c.Reason),
		Fault: c.Series.Fault, Images: imagesToJSON(c), Medians: map[string]*float64{},
		Predictions: []predictionJSON{}, Expectations: []expectationJSON{}, Runs: []runJSON{},
	}
	for _, m := range c.Metrics() {
		out.Medians[m.Name] = nil
		if median, ok := c.Median(m.Name); ok {
			out.Medians[m.Name] = &median
		}
	}
	for _, m := range providers.Metrics() {
		if band, ok := c.Series.Predictions[m.Name]; ok {
			out.Predictions = append(out.Predictions, predictionJSON{c.Series.Address, m.Name, band.Low, band.High})
		}
	}
	for _, e := range c.Expectations {
		out.Expectations = append(out.Expectations, expectationJSON{e.Metric, e.Verdict, e.Reason})
	}
	for i, run := range c.Runs {
		r := runJSON{i + 1, run.Environment, run.Warmup, orNull(run.Void), map[string]*float64{}, map[string]string{}}
		for name, v := range run.Metrics {
			if r.Metrics[name] = &v.Number; v.Missing != "" {
				r.Metrics[name], r.Missing[name] = nil, v.Missing
			}
		}
		out.Runs = append(out.Runs, r)
	}
	return out
}

func imagesToJSON(c providers.Cell) map[string]string {
	images := map[string]string{}
	for _, image := range c.Series.Images {
		images[image.Role] = image.Source
	}
	return images
}
