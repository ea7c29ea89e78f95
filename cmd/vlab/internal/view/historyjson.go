package view

import (
	"time"

	"vlab/internal/trend"
	"vlab/providers"
	"vlab/schema"
)

type historyJSON struct {
	reportJSON
	Warnings []string    `json:"warnings"`
	Trends   []trendJSON `json:"trends"`
}

type trendJSON struct {
	Address schema.Addr `json:"address"`
	// BuildsNeeded is null if there are enough.
	BuildsNeeded *int                     `json:"builds_needed"`
	Findings     map[string]trend.Finding `json:"findings"`
	Builds       []trendBuildJSON         `json:"builds"`
	Shifts       []shiftJSON              `json:"shifts"`
}

// buildRefJSON names a build. Its number is its place among the cell's builds, from 1.
type buildRefJSON struct {
	Number int `json:"number"`
	buildJSON
	Series string `json:"series"`
}

type trendBuildJSON struct {
	buildRefJSON
	Started time.Time            `json:"started"`
	Verdict *string              `json:"verdict"`
	Metrics map[string]levelJSON `json:"metrics"`
}

// levelJSON has null for a figure that falls on a run without a value.
type levelJSON struct {
	Median  *float64 `json:"median"`
	Low     *float64 `json:"low"`
	High    *float64 `json:"high"`
	Runs    int      `json:"runs"`
	Missing int      `json:"missing"`
}

type shiftJSON struct {
	Build      buildRefJSON      `json:"build"`
	Earliest   buildRefJSON      `json:"earliest"`
	Latest     buildRefJSON      `json:"latest"`
	Previous   buildRefJSON      `json:"previous"`
	Confirmed  bool              `json:"confirmed"`
	MoreBuilds *int              `json:"more_builds"`
	Metrics    []shiftMetricJSON `json:"metrics"`
	Changes    []shiftChangeJSON `json:"changes"`
}

type shiftMetricJSON struct {
	Metric string    `json:"metric"`
	Worse  bool      `json:"worse"`
	Before levelJSON `json:"before"`
	After  levelJSON `json:"after"`
}

type shiftChangeJSON struct {
	Kind   string  `json:"kind"`
	Name   string  `json:"name"`
	Before *string `json:"before"`
	After  *string `json:"after"`
}

// HistoryJSON prints the report of every series, with the trends.
func (u *UI) HistoryJSON(h providers.History) {
	report := reportToJSON(h.Report, detailed(h).Cells)
	printJSON(u, historyJSON{report, append([]string{}, h.Warnings...), each(h.Trends, trendToJSON)})
}

// detailed returns the series that are ranked and drawn run by run. Those of many builds would be too many.
func detailed(h providers.History) providers.Report {
	if h.OfBuilds {
		return h.Newest()
	}
	return h.Report
}

func trendToJSON(c trend.Cell) trendJSON {
	ref := func(i int) buildRefJSON {
		b := c.Builds[i]
		return buildRefJSON{i + 1, buildJSON{orNull(b.Commit), b.Modified, orNull(b.Label)}, b.Series.ID}
	}
	out := trendJSON{Address: c.Address, BuildsNeeded: aboveZero(c.Needed), Findings: map[string]trend.Finding{}}
	for i, b := range c.Builds {
		out.Builds = append(out.Builds, trendBuildJSON{ref(i), b.Started(), orNull(string(b.Verdict)), map[string]levelJSON{}})
	}
	for _, m := range c.Metrics {
		out.Findings[m.Name] = m.Finding
		for i, sample := range m.Samples {
			if len(sample) > 0 {
				out.Builds[i].Metrics[m.Name] = levelToJSON(sample)
			}
		}
	}
	out.Shifts = each(c.Shifts, func(s trend.Shift) shiftJSON {
		return shiftJSON{
			ref(s.Build), ref(s.Earliest), ref(s.Latest), ref(s.Previous), s.Confirmed, aboveZero(s.More),
			each(s.Moves, func(m trend.Move) shiftMetricJSON {
				return shiftMetricJSON{m.Metric.Name, m.Worse, levelToJSON(m.Before.Sample), levelToJSON(m.After.Sample)}
			}),
			each(s.Changes, func(change trend.Change) shiftChangeJSON {
				kind := "setting"
				if change.Image {
					kind = "image"
				}
				return shiftChangeJSON{kind, change.Name, orNull(change.Before), orNull(change.After)}
			}),
		}
	})
	return out
}

func levelToJSON(s trend.Sample) levelJSON {
	return levelJSON{finite(s.Median()), finite(s[0]), finite(s[len(s)-1]), len(s), s.Lacking()}
}

func aboveZero(n int) *int {
	if n == 0 {
		return nil
	}
	return &n
}
