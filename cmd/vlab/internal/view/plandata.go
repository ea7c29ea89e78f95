package view

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/zclconf/go-cty/cty"

	"vlab/internal/judge"
	"vlab/plan"
	"vlab/providers"
	"vlab/schema"
)

// Plan is all that is shown of a plan, as plain data. It is also what plan -json prints, and so a
// saved plan can be shown without making it again.
type Plan struct {
	FormatVersion int `json:"format_version"`
	Scope
	Changes     []planChange     `json:"changes"`
	Outputs     []planOutput     `json:"outputs"`
	Steps       []planStep       `json:"steps"`
	Predictions []planPrediction `json:"predictions"`
	Estimate    float64          `json:"estimate"`
	Warnings    []planWarning    `json:"warnings"`

	// Verbose has the text and the Markdown leave nothing out.
	Verbose bool `json:"-"`
}

// Scope says which part of the lab a plan is about.
type Scope struct {
	// Base is the version of the lab whose differences pick the cells.
	Base string `json:"base,omitempty"`
	// Shard counts from 1.
	Shard   int           `json:"shard,omitempty"`
	Shards  int           `json:"shards,omitempty"`
	Targets []schema.Addr `json:"targets,omitempty"`
	// Cells and Searches are those that an apply judges.
	Cells    []schema.Addr `json:"cells"`
	Searches []schema.Addr `json:"searches"`
}

type planChange struct {
	Address schema.Addr `json:"address"`
	Action  plan.Action `json:"action"`
	Reason  string      `json:"reason"`
	// Teardown is set for the removal of what the same plan makes or keeps.
	Teardown    bool             `json:"teardown,omitempty"`
	Differences []planDifference `json:"differences"`
	Forecasts   []planForecast   `json:"forecasts,omitempty"`
	Unpredicted []planGap        `json:"unpredicted,omitempty"`
	Tune        *tuneRanking     `json:"tune,omitempty"`
	Hunt        *huntOutline     `json:"hunt,omitempty"`
}

type planDifference struct {
	Path string  `json:"path"`
	Old  *string `json:"old"`
	New  *string `json:"new"`
	// Origin and Block are those of the new side.
	Origin schema.Origin `json:"origin,omitempty"`
	Block  string        `json:"block,omitempty"`
	Status schema.Status `json:"status,omitempty"`
}

type planOutput struct {
	Name string  `json:"name"`
	Old  *string `json:"old"`
	New  *string `json:"new"`
}

type planStep struct {
	ID      string      `json:"id"`
	Kind    plan.Kind   `json:"kind"`
	Address schema.Addr `json:"address"`
	Title   string      `json:"title"`
	After   []string    `json:"after"`
	// Finally has those of After that may also fail.
	Finally  []string `json:"finally,omitempty"`
	Estimate float64  `json:"estimate"`
}

type predictionJSON struct {
	Address schema.Addr `json:"address"`
	Metric  string      `json:"metric"`
	planBand
}

type planPrediction struct {
	predictionJSON
	Before *planBand `json:"before"`
}

type planBand struct {
	Low    float64  `json:"low"`
	High   float64  `json:"high"`
	Median *float64 `json:"median"`
}

// NewPlan returns the view of a plan's changes and of the steps that it takes. The changes may be
// those of another plan than the steps, as when two versions of a lab are compared. Its warnings are all that
// [UI.Problems] has been given.
func (u *UI) NewPlan(scope Scope, changes *plan.Plan, forecasts map[schema.Addr][]judge.Forecast, searches providers.SearchForecasts,
	steps []*plan.Step, estimate time.Duration) Plan {
	p := Plan{FormatVersion: formatVersion, Scope: scope, Predictions: []planPrediction{}, Estimate: estimate.Seconds()}
	p.Cells, p.Searches = append([]schema.Addr{}, p.Cells...), append([]schema.Addr{}, p.Searches...)
	p.Warnings = each(schema.Tidy(u.warnings), u.planWarning)
	p.Changes = each(changes.Changes, func(c *plan.Change) planChange {
		shown := planChange{Address: c.Addr, Action: c.Action, Reason: u.redactor.Value(c.Reason)}
		shown.Differences = each(c.Diffs, func(d schema.Difference) planDifference {
			return planDifference{u.redactPath(d.Setting().Path), u.settingSide(d.Old), u.settingSide(d.New), d.New.Origin, u.redactPath(d.New.Block), d.Status}
		})
		if c.Planned != nil {
			shown.Forecasts, shown.Unpredicted = wordForecasts(forecasts[c.Addr]), u.gaps(forecasts[c.Addr])
		}
		if ranking, ok := searches.Tunes[c.Addr]; ok {
			shown.Tune = new(newTuneRanking(ranking, u.redactor))
		}
		if outline, ok := searches.Hunts[c.Addr]; ok {
			shown.Hunt = new(newHuntOutline(outline, u.redactor))
		}
		return shown
	})
	for _, c := range changes.Afterwards {
		p.Changes = append(p.Changes, planChange{Address: c.Addr, Action: c.Action, Reason: c.Reason, Teardown: true, Differences: []planDifference{}})
	}
	p.Outputs = each(changes.Outputs, func(o plan.OutputChange) planOutput {
		return planOutput{o.Name, u.outputSide(o.Old), u.outputSide(o.New)}
	})
	id := func(s *plan.Step) string { return s.ID }
	p.Steps = each(steps, func(s *plan.Step) planStep {
		return planStep{s.ID, s.Kind, s.Addr, u.redactor.Value(s.Title), each(s.Waits(), id), each(s.Finally, id), s.Estimate.Seconds()}
	})
	for _, addr := range slices.SortedFunc(maps.Keys(forecasts), schema.Addr.Compare) {
		for _, f := range forecasts[addr] {
			if f.Band != nil {
				p.Predictions = append(p.Predictions, planPrediction{predictionJSON{addr, f.Metric.Name, planBand(*f.Band)}, bandBefore(f)})
			}
		}
	}
	return p
}

func bandBefore(f judge.Forecast) *planBand {
	if f.Before == nil {
		return nil
	}
	return new(planBand(*f.Before))
}

// redactPath keeps an argument's name. Only what follows can be the user's, as a key or an object's name.
func (u *UI) redactPath(path string) string {
	if i := strings.IndexAny(path, "[ "); i >= 0 {
		return path[:i] + u.redactor.Value(path[i:])
	}
	return path
}

func (u *UI) settingSide(s schema.Setting) *string {
	// What has no quotes is a figure, a switch, an address or a digest.
	if !strings.Contains(s.Text, `"`) {
		return orNull(s.Text)
	}
	return new(u.redactor.Value(s.Text))
}

func (u *UI) outputSide(value cty.Value) *string {
	if value == cty.NilVal {
		return nil
	}
	return new(outputText(schema.Redact(value, u.redactor.Value)))
}

// Empty reports whether the plan changes nothing.
func (p Plan) Empty() bool { return len(p.Changes) == 0 && len(p.Outputs) == 0 }

// PlanJSON prints a plan as JSON.
func (u *UI) PlanJSON(p Plan) { printJSON(u, p) }
