package view

import (
	"math"
	"time"

	"vlab/internal/explain"
	"vlab/internal/judge"
	"vlab/internal/record"
	"vlab/providers"
	"vlab/schema"
)

type reportJSON struct {
	FormatVersion int           `json:"format_version"`
	Cells         []cellJSON    `json:"cells"`
	Rankings      []rankingJSON `json:"rankings"`
	Tunes         []tuneJSON    `json:"tunes"`
	Hunts         []huntJSON    `json:"hunts"`
	Errors        []string      `json:"errors"`
}

type cellJSON struct {
	Address       schema.Addr              `json:"address"`
	Series        string                   `json:"series"`
	Started       time.Time                `json:"started"`
	Verdict       judge.Verdict            `json:"verdict"`
	Reason        *string                  `json:"reason"`
	Fault         string                   `json:"fault"`
	LeftOut       *string                  `json:"left_out"`
	Images        map[string]string        `json:"images"`
	Settings      []settingJSON            `json:"settings"`
	Predictions   []predictionJSON         `json:"predictions"`
	Expectations  []expectationJSON        `json:"expectations"`
	Medians       map[string]*float64      `json:"medians"`
	Intervals     map[string]*intervalJSON `json:"intervals"`
	Disagreements []disagreementJSON       `json:"disagreements"`
	Runs          []runJSON                `json:"runs"`
}

// intervalJSON has null for an end that falls on a run without a value.
type intervalJSON struct {
	Low  *float64 `json:"low"`
	High *float64 `json:"high"`
}

type disagreementJSON struct {
	Metric      string `json:"metric"`
	Environment string `json:"environment"`
	Reason      string `json:"reason"`
}

type expectationJSON struct {
	Metric  string        `json:"metric"`
	Verdict judge.Verdict `json:"verdict"`
	Reason  string        `json:"reason"`
	TryRuns int           `json:"try_runs,omitempty"`
}

type runJSON struct {
	Number      int                 `json:"number"`
	Environment string              `json:"environment"`
	Warmup      bool                `json:"warmup"`
	Void        *string             `json:"void"`
	Findings    []runFindingJSON    `json:"findings"`
	Metrics     map[string]*float64 `json:"metrics"`
	// Missing says why a metric is null.
	Missing   map[string]string `json:"missing"`
	RestWait  float64           `json:"rest_wait"`
	QuietWait float64           `json:"quiet_wait"`
	HostBusy  float64           `json:"host_busy"`
	Summary   string            `json:"summary"`
	Stages    []stageJSON       `json:"stages"`
	// GroupStages has those of each named group of clients.
	GroupStages map[string][]stageJSON `json:"group_stages"`
	Odd         []oddityJSON           `json:"odd"`
	Build       *buildJSON             `json:"build"`
	// Capture is the name of a file in the folder of the series.
	Capture *string `json:"capture"`
}

type runFindingJSON struct {
	Kind  string `json:"kind"`
	Text  string `json:"text"`
	Fatal bool   `json:"fatal"`
}

// ReportJSON prints judged cells and searches as JSON.
func (u *UI) ReportJSON(r providers.Report) { printJSON(u, reportToJSON(r, r.Cells)) }

func reportToJSON(r providers.Report, ranked []judge.Cell) reportJSON {
	return reportJSON{
		formatVersion, each(r.Cells, cellToJSON), each(judge.Rank(ranked), rankingToJSON),
		each(r.Tunes, tuneToJSON), each(r.Hunts, huntToJSON), append([]string{}, r.Errors...),
	}
}

func cellToJSON(c judge.Cell) cellJSON {
	out := cellJSON{
		Address: c.Series.Address, Series: c.Series.ID, Started: c.Series.Started, Verdict: c.Verdict, Reason: orNull(c.Reason),
		Fault: c.Series.Fault, LeftOut: orNull(c.LeftOut()), Images: imagesToJSON(c), Settings: settingsToJSON(c),
		Medians: map[string]*float64{}, Intervals: map[string]*intervalJSON{},
		Disagreements: each(c.Disagreements, func(d judge.Disagreement) disagreementJSON { return disagreementJSON(d) }),
		Predictions:   []predictionJSON{}, Expectations: []expectationJSON{}, Runs: []runJSON{},
	}
	for _, m := range c.Metrics() {
		out.Medians[m.Name], out.Intervals[m.Name] = estimateToJSON(c, m)
	}
	for _, m := range judge.Metrics(judge.GroupsOf(c)...) {
		if band, ok := c.Series.Predictions[m.Name]; ok {
			out.Predictions = append(out.Predictions, predictionJSON{c.Series.Address, m.Name, planBand(band)})
		}
	}
	for _, e := range c.Expectations {
		out.Expectations = append(out.Expectations, expectationJSON{e.Metric, e.Verdict, e.Reason, e.TryRuns})
	}
	odd := explain.Oddities(c)
	for i, run := range c.Runs {
		r := runJSON{
			Number: i + 1, Environment: run.Environment, Warmup: run.Warmup, Void: orNull(run.Void), Metrics: map[string]*float64{}, Missing: map[string]string{},
			Findings: each(run.Findings, func(f record.Finding) runFindingJSON { return runFindingJSON{string(f.Kind), f.Text, f.Fatal} }),
			RestWait: run.Record.RestWait.Seconds(), QuietWait: run.Record.QuietWait.Seconds(), HostBusy: run.Record.HostBusy,
			Odd: each(odd[i], oddityToJSON), Build: buildToJSON(run.Record.Build),
		}
		if capture := run.Record.Capture; capture != nil {
			r.Capture = &capture.File
		}
		outage := explain.OutageOf(c, i, "")
		r.Summary, r.Stages, r.GroupStages = outage.Sentence(), stagesToJSON(outage), map[string][]stageJSON{}
		for _, group := range judge.GroupsOf(c) {
			r.GroupStages[group] = stagesToJSON(explain.OutageOf(c, i, group))
		}
		for name, v := range run.Metrics {
			if r.Metrics[name] = &v.Number; v.Missing != "" {
				r.Metrics[name], r.Missing[name] = nil, v.Missing
			}
		}
		out.Runs = append(out.Runs, r)
	}
	return out
}

func estimateToJSON(c judge.Cell, m judge.Metric) (median *float64, interval *intervalJSON) {
	if x, ok := c.Median(m.Name); ok {
		median = &x
	}
	if i, ok := c.Interval(m.Name); ok {
		interval = &intervalJSON{finite(i.Low), finite(i.High)}
	}
	return median, interval
}

func finite(x float64) *float64 {
	if math.IsInf(x, 0) {
		return nil
	}
	return &x
}

func imagesToJSON(c judge.Cell) map[string]string {
	images := map[string]string{}
	for _, image := range c.Series.Images {
		images[image.Role] = image.Source
	}
	return images
}
