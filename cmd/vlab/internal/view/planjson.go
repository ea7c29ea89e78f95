package view

import (
	"maps"
	"slices"

	"vlab/plan"
	"vlab/schema"
)

type planJSON struct {
	FormatVersion int              `json:"format_version"`
	Changes       []changeJSON     `json:"changes"`
	Steps         []stepJSON       `json:"steps"`
	Predictions   []predictionJSON `json:"predictions"`
	Estimate      float64          `json:"estimate"`
}

type changeJSON struct {
	Address     schema.Addr      `json:"address"`
	Action      plan.Action      `json:"action"`
	Reason      string           `json:"reason"`
	Differences []differenceJSON `json:"differences"`
}

type differenceJSON struct {
	Path string  `json:"path"`
	Old  *string `json:"old"`
	New  *string `json:"new"`
}

type stepJSON struct {
	ID       string      `json:"id"`
	Kind     plan.Kind   `json:"kind"`
	Address  schema.Addr `json:"address"`
	Title    string      `json:"title"`
	After    []string    `json:"after"`
	Estimate float64     `json:"estimate"`
}

type predictionJSON struct {
	Address schema.Addr `json:"address"`
	Metric  string      `json:"metric"`
	Low     float64     `json:"low"`
	High    float64     `json:"high"`
}

// PlanJSON prints a plan as JSON.
func (u *UI) PlanJSON(p Plan) {
	out := planJSON{FormatVersion: formatVersion, Predictions: []predictionJSON{}, Estimate: p.Estimate.Seconds()}
	out.Changes = each(p.Changes, func(c *plan.Change) changeJSON {
		return changeJSON{c.Addr, c.Action, c.Reason, each(c.Diffs, func(d schema.Difference) differenceJSON {
			return differenceJSON{d.Setting().Path, orNull(d.Old.Text), orNull(d.New.Text)}
		})}
	})
	out.Steps = each(p.Steps, func(s *plan.Step) stepJSON {
		return stepJSON{s.ID, s.Kind, s.Addr, s.Title, each(s.After, func(s *plan.Step) string { return s.ID }), s.Estimate.Seconds()}
	})
	for _, addr := range slices.SortedFunc(maps.Keys(p.Forecasts), schema.Addr.Compare) {
		for _, f := range p.Forecasts[addr] {
			if f.Band != nil {
				out.Predictions = append(out.Predictions, predictionJSON{addr, f.Metric.Name, f.Band.Low, f.Band.High})
			}
		}
	}
	printJSON(u, out)
}

// each maps a slice. The result is never nil, so JSON has [] and not null.
func each[A, B any](in []A, f func(A) B) []B {
	out := make([]B, len(in))
	for i, a := range in {
		out[i] = f(a)
	}
	return out
}

func orNull(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}
