package record

import (
	"time"

	"vlab/internal/redact"
	"vlab/schema"
)

// Hunt is the question of a hunt block.
type Hunt struct {
	Seed      uint64 `json:"seed"`
	MaxFaults int    `json:"max_faults"`
	// Kinds has the kinds of fault that it draws from.
	Kinds []string `json:"kinds"`
	// Shard counts from 1 to Shards. Both are 1 for a whole hunt.
	Shard  int `json:"shard"`
	Shards int `json:"shards"`
	// Budget and Scenarios are this shard's share of the last that were applied. Scenarios is zero without a limit.
	Budget    time.Duration `json:"budget"`
	Scenarios int           `json:"scenarios,omitempty"`
	// Finished is set once an apply has found nothing more to try within those. It had so many Trials then.
	Finished bool `json:"finished,omitempty"`
	Trials   int  `json:"trials,omitempty"`

	// On, VIP, Workload and Clients are what all its cells have in common. Workload is the body of that block in HCL, and
	// Clients the whole blocks. Neither has a secret.
	On       schema.Addr `json:"on"`
	VIP      string      `json:"vip,omitempty"`
	Workload string      `json:"workload,omitempty"`
	Clients  string      `json:"clients,omitempty"`
}

// Scenario is the cell that a hunt tried, in one run on a fresh install.
type Scenario struct {
	Purpose Purpose `json:"purpose"`
	// Origin is the number of the trial whose violation this one follows up, and zero if it explores.
	Origin int `json:"origin,omitempty"`
	// Workload has the arguments that the hunt chose.
	Workload []Argument `json:"workload,omitempty"`
	// Faults is empty for the fault none.
	Faults []ScenarioFault `json:"faults"`
	// Took is the trial's share of the budget, and zero until it is over. Error says why it has no run, if that is final.
	Took  time.Duration `json:"took,omitempty"`
	Error string        `json:"error,omitempty"`
	// Mistake is set if the error is only that a fault did not fit the lab.
	Mistake bool `json:"mistake,omitempty"`
}

// Purpose is why a hunt tried a scenario.
type Purpose string

// The purposes. A violation is repeated, then shrunk, and the smallest scenario is then confirmed.
const (
	Explore Purpose = "explore"
	Repeat  Purpose = "repeat"
	Shrink  Purpose = "shrink"
	Confirm Purpose = "confirm"
)

// Argument is one of a block. Its value is in HCL.
type Argument struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// ScenarioFault is a fault block.
type ScenarioFault struct {
	Kind string `json:"kind"`
	// Variant says in words how Args set it apart from others of its kind, whatever the workload. Family is shared by the
	// faults that a load balancer meets in the same way.
	Variant string     `json:"variant,omitempty"`
	Family  string     `json:"family"`
	Args    []Argument `json:"args,omitempty"`
	// The fault begins Pause after its Start. The first has neither.
	Start Start         `json:"start,omitempty"`
	Pause time.Duration `json:"pause,omitempty"`
	Hold  time.Duration `json:"hold"`
	// Repeat and Every are zero unless it flaps.
	Repeat int           `json:"repeat,omitempty"`
	Every  time.Duration `json:"every,omitempty"`
}

// Start is what a later fault waits for.
type Start string

// The starts. The last two are a fault block's when.
const (
	// During is when the previous fault begins, and Afterwards when all earlier faults have ended.
	During     Start = "during"
	Afterwards Start = "afterwards"
	AtTakeover Start = "takeover"
	AtRecovery Start = "recovered"
)

func (h *Hunt) redacted(r *redact.Redactor) *Hunt {
	if h == nil {
		return nil
	}
	clean := *h
	clean.Workload, clean.Clients = r.Text(h.Workload), r.Text(h.Clients)
	return &clean
}

func (s *Scenario) redacted(r *redact.Redactor) *Scenario {
	if s == nil {
		return nil
	}
	clean := *s
	clean.Error = r.Text(s.Error)
	return &clean
}
