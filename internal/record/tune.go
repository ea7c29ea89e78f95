package record

import (
	"time"

	"vlab/schema"
)

// Tune is the question of a tune block, with what the models said of it.
type Tune struct {
	On schema.Addr `json:"on"`
	// Metric is to be as low as possible in the first of the Cells. All of them must hold.
	Metric string      `json:"metric"`
	Cells  []TunedCell `json:"cells"`
	// Vary is in order of key.
	Vary []Axis `json:"vary"`
	// Budget is the last that was applied, and Spent the time of all applies.
	Budget time.Duration `json:"budget"`
	Spent  time.Duration `json:"spent"`

	// Each combination of the values is Invalid, is RuledOut by the models, or is one of the Options.
	Invalid  []Dropped `json:"invalid,omitempty"`
	RuledOut []Dropped `json:"ruled_out,omitempty"`
	// Options has the best prediction first.
	Options []Option `json:"options"`
	// Front has the valid combinations that no other beats in both the metric and the stall that it rides out.
	Front []Option `json:"front,omitempty"`
}

// TunedCell is a cell that a tune runs.
type TunedCell struct {
	Address schema.Addr `json:"address"`
	Runs    int         `json:"runs"`
	Warmups int         `json:"warmups"`
}

// Axis is an entry of vary.
type Axis struct {
	Key    string   `json:"key"`
	Values []string `json:"values"`
	// Blocks counts the parts at the start of the key that name nested blocks. A later dot leads into a map.
	Blocks int `json:"blocks,omitempty"`
	// Expression is set if the values are HCL, as those of a variable of a list, map or object are.
	Expression bool `json:"expression,omitempty"`
}

// Dropped counts the combinations that one reason excludes.
type Dropped struct {
	Count  int    `json:"count"`
	Reason string `json:"reason"`
	// Example is the whole message for the first of them, if that says more.
	Example string `json:"example,omitempty"`
}

// Option is a valid combination of a tune's values.
type Option struct {
	// Picks has, for each axis, the index of its value.
	Picks []int `json:"picks"`
	// Predicted is the band of the tune's metric, or nil.
	Predicted *Band `json:"predicted,omitempty"`
	// RidesOut is the length up to which a stall of the API server leaves the VIP in place. It is zero without a model.
	RidesOut time.Duration `json:"rides_out,omitempty"`
	// Breaks says which expectation the models rule the combination out for, if any.
	Breaks string `json:"breaks,omitempty"`
	// Cells has an entry for each of the tune's.
	Cells []Outlook `json:"cells,omitempty"`
}

// Outlook is what the models say of one cell under an [Option].
type Outlook struct {
	// Doubt is set if they cannot tell whether the cell holds.
	Doubt bool `json:"doubt,omitempty"`
	// Run is about how long one run takes.
	Run time.Duration `json:"run"`
}

// Candidate is what a trial of a tune is about.
type Candidate struct {
	// Option and Cell are indexes into the tune's lists. Settings spells the option out.
	Option   int               `json:"option"`
	Cell     int               `json:"cell"`
	Settings map[string]string `json:"settings"`
	// Fresh is set if the runs confirm a choice, and take no part in making one.
	Fresh bool `json:"fresh,omitempty"`
	// Down says why the install did not come up under the settings.
	Down string `json:"down,omitempty"`
}
