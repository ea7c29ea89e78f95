package record

import (
	"time"

	"vlab/schema"
)

// Series is the runs of one cell with one set of inputs. It holds all that a report needs.
type Series struct {
	FormatVersion int         `json:"format_version"`
	Address       schema.Addr `json:"address"`
	// ID is the cell's in the state.
	ID      string    `json:"id"`
	Started time.Time `json:"started"`
	// Retired is set when the cell has left the lab.
	Retired bool `json:"retired,omitempty"`

	Inputs Inputs `json:"inputs"`
	// Chosen has, for each address, the paths of the inputs that the user set, in the schema's order. Derived has settings
	// of the load balancer that follow from its inputs. Both only describe the series, and format 1 has neither.
	Chosen  map[string][]string `json:"chosen,omitempty"`
	Derived Inputs              `json:"derived,omitempty"`

	Environments []schema.Addr `json:"environments"`
	Fault        string        `json:"fault"`
	// Program is what the inputs call the load balancer's process.
	Program     string          `json:"program,omitempty"`
	Images      []Image         `json:"images"`
	Predictions map[string]Band `json:"predictions"`

	// Runs and Expectations are the last that were applied.
	Runs         int           `json:"runs"`
	Expectations []Expectation `json:"expectations"`

	// A search has one of these two, which is its question. It has trials in place of runs.
	Tune *Tune `json:"tune,omitempty"`
	Hunt *Hunt `json:"hunt,omitempty"`
	// A trial has one of these two, which is what its search chose to try.
	Candidate *Candidate `json:"candidate,omitempty"`
	Scenario  *Scenario  `json:"scenario,omitempty"`
}

// IsSearch reports whether the series is that of a tune or a hunt.
func (s *Series) IsSearch() bool { return s.Tune != nil || s.Hunt != nil }

// Inputs has, for each address, the settings that a series depends on.
type Inputs map[string]map[string]string

// SparesReplicas reports whether the cell kept its replicas off the nodes that the fault takes.
func (s *Series) SparesReplicas() bool {
	return s.Inputs[s.Address.String()]["workload.on_faulted_nodes"] == "false"
}

// Image is an image that was really used.
type Image struct {
	Role    string `json:"role"`
	Source  string `json:"source"`
	Content string `json:"content,omitempty"`
}

// Band is a prediction, in seconds.
type Band struct {
	Low  float64 `json:"low"`
	High float64 `json:"high"`
	// Median is the value to expect, if the model gives one.
	Median *float64 `json:"median,omitempty"`
}

// Expected returns the median, or else the middle of the band.
func (b Band) Expected() float64 {
	if b.Median != nil {
		return *b.Median
	}
	return (b.Low + b.High) / 2
}

// Expectation is an expect block. Its bounds are in the metric's unit.
type Expectation struct {
	// Metric is qualified if the block is for one group of clients.
	Metric      string   `json:"metric"`
	AtLeast     *float64 `json:"at_least,omitempty"`
	AtMost      *float64 `json:"at_most,omitempty"`
	AsPredicted bool     `json:"as_predicted,omitempty"`
	// OfMedian applies those three to the median, and not to every run.
	OfMedian bool      `json:"of_median,omitempty"`
	Baseline *Baseline `json:"baseline,omitempty"`
}

// Bounded reports whether more is expected than a comparison with a baseline.
func (e Expectation) Bounded() bool { return e.AtLeast != nil || e.AtMost != nil || e.AsPredicted }

// BoundsAbove reports whether a value can be too high for it.
func (e Expectation) BoundsAbove() bool { return e.AtMost != nil || e.AsPredicted || e.Baseline != nil }

// Baseline is the cell that an expectation compares with.
type Baseline struct {
	Address schema.Addr `json:"address"`
	// Series is the ID of its series, and Runs how many records that had when the cell was last
	// judged. Both are zero until an apply has got that far.
	Series  string  `json:"series,omitempty"`
	Runs    int     `json:"runs,omitempty"`
	WorseBy float64 `json:"worse_by"`
}
