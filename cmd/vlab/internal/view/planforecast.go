package view

import (
	"cmp"
	"slices"
	"strings"

	"vlab/internal/judge"
	"vlab/internal/phrase"
	"vlab/internal/record"
)

// planForecast is a [judge.Forecast] in words.
type planForecast struct {
	Metric       string   `json:"metric"`
	Before       string   `json:"before,omitempty"`
	Predicted    string   `json:"predicted,omitempty"`
	MedianBefore string   `json:"median_before,omitempty"`
	Median       string   `json:"median,omitempty"`
	Measured     string   `json:"measured,omitempty"`
	Expected     []string `json:"expected,omitempty"`
}

// planGap is the metrics of a cell that lack a band for one reason.
type planGap struct {
	Metrics []string `json:"metrics"`
	Reason  string   `json:"reason"`
}

func wordForecasts(forecasts []judge.Forecast) (all []planForecast) {
	for _, f := range forecasts {
		if f.Band == nil && f.Before == nil && f.Expected == nil {
			continue
		}
		words := planForecast{Metric: f.Metric.Name, Expected: f.Expected}
		if f.Before != nil {
			words.Before, words.MedianBefore = bandText(f.Metric, *f.Before)
		}
		if f.Band != nil {
			words.Predicted, words.Median = bandText(f.Metric, *f.Band)
		}
		if f.Measured != nil {
			words.Measured = f.Metric.Unit.Format(*f.Measured)
		}
		all = append(all, words)
	}
	return all
}

// gaps names a metric over all groups if they all lack a band for one reason, and otherwise that of each group that lacks one.
func (u *UI) gaps(forecasts []judge.Forecast) (gaps []planGap) {
	reasons, mixed, explained := map[string]string{}, map[string]bool{}, map[string]bool{}
	for _, f := range forecasts {
		// The metric over all groups comes before theirs.
		if group, plain := record.Unqualify(f.Metric.Name); group == "" {
			reasons[plain] = f.Unpredicted
		} else {
			mixed[plain], explained[plain] = mixed[plain] || f.Unpredicted != reasons[plain], explained[plain] || f.Unpredicted != ""
		}
	}
	for _, f := range forecasts {
		group, plain := record.Unqualify(f.Metric.Name)
		if byGroup := mixed[plain] && explained[plain]; f.Unpredicted == "" || byGroup != (group != "") {
			continue
		}
		reason := u.redactor.Value(f.Unpredicted)
		if i := slices.IndexFunc(gaps, func(g planGap) bool { return g.Reason == reason }); i >= 0 {
			gaps[i].Metrics = append(gaps[i].Metrics, f.Metric.Name)
		} else {
			gaps = append(gaps, planGap{[]string{f.Metric.Name}, reason})
		}
	}
	return gaps
}

// compactForecasts leaves out a group's forecast that only repeats the one over all groups, and gives groups with the same one
// a single row, as in "{web,game}.outage".
func (c planChange) compactForecasts() []planForecast {
	type row struct {
		planForecast
		plain  string
		groups []string
	}
	rows := make([]row, 0, len(c.Forecasts))
	for _, f := range c.Forecasts {
		group, plain := record.Unqualify(f.Metric)
		i := slices.IndexFunc(rows, func(r row) bool {
			return r.plain == plain && r.movement() == f.movement() && r.medianMovement() == f.medianMovement() &&
				(r.groups == nil && f.Expected == nil || r.groups != nil && r.Measured == f.Measured && slices.Equal(r.Expected, f.Expected))
		})
		switch {
		case group == "":
			rows = append(rows, row{f, plain, nil})
		case i < 0:
			rows = append(rows, row{f, plain, []string{group}})
		case rows[i].groups != nil:
			rows[i].groups = append(rows[i].groups, group)
			rows[i].Metric = record.Qualify("{"+strings.Join(rows[i].groups, ",")+"}", plain)
		}
	}
	return each(rows, func(r row) planForecast { return r.planForecast })
}

func (f planForecast) movement() string {
	if f.Before == "" || f.Before == f.Predicted {
		return f.Predicted
	}
	return f.Before + " -> " + cmp.Or(f.Predicted, "(no model)")
}

func (f planForecast) medianMovement() string {
	if f.Median == "" || f.MedianBefore == "" || f.MedianBefore == f.Median {
		return f.Median
	}
	return f.MedianBefore + " -> " + f.Median
}

func (f planForecast) expectation() string { return phrase.And(f.Expected) }

func (g planGap) String() string {
	return "no prediction for " + phrase.And(g.Metrics) + ": " + g.Reason
}
