package view

import (
	"time"

	"vlab/internal/judge"
	"vlab/internal/record"
	"vlab/internal/redact"
	"vlab/internal/search/hunt"
	"vlab/schema"
)

// huntOutline is a [hunt.Outline] as plain data, from which a saved plan can be shown.
type huntOutline struct {
	Kinds     []string      `json:"kinds"`
	LeftOut   []leftOutJSON `json:"left_out"`
	Workloads []string      `json:"workloads"`
	Checks    []string      `json:"checks"`
	MaxFaults int           `json:"max_faults"`
	Budget    float64       `json:"budget"`
	// Scenarios is null without a limit.
	Scenarios *int `json:"scenarios"`
}

type leftOutJSON struct {
	Kinds []string `json:"kinds"`
	Why   string   `json:"reason"`
}

func newHuntOutline(o hunt.Outline, secrets *redact.Redactor) huntOutline {
	return huntOutline{
		append([]string{}, o.Kinds...), each(o.LeftOut, func(l hunt.LeftOut) leftOutJSON { return leftOutJSON{l.Kinds, secrets.Value(l.Why)} }),
		each(o.Workloads, secrets.Value), each(o.Checks, secrets.Value), o.MaxFaults, o.Budget.Seconds(), aboveZero(o.Scenarios),
	}
}

type huntJSON struct {
	Address   schema.Addr       `json:"address"`
	Series    string            `json:"series"`
	Started   time.Time         `json:"started"`
	Verdict   judge.Verdict     `json:"verdict"`
	Reason    string            `json:"reason"`
	On        schema.Addr       `json:"on"`
	Seed      uint64            `json:"seed"`
	MaxFaults int               `json:"max_faults"`
	Shards    int               `json:"shards"`
	Budget    float64           `json:"budget"`
	Spent     float64           `json:"spent"`
	Scenarios int               `json:"scenarios"`
	Void      int               `json:"void"`
	FollowUps int               `json:"follow_ups"`
	States    int               `json:"states"`
	Untried   []string          `json:"untried"`
	Findings  []huntFindingJSON `json:"findings"`
	Trials    []huntTrialJSON   `json:"trials"`
}

type huntFindingJSON struct {
	violationJSON
	Scenario   string   `json:"scenario"`
	Faults     int      `json:"faults"`
	Reproduced int      `json:"reproduced"`
	Tries      int      `json:"tries"`
	Caveat     *string  `json:"caveat"`
	Alike      []string `json:"alike"`
	HCL        string   `json:"hcl"`
	Trial      string   `json:"trial"`
}

// huntTrialJSON has a violation or a reason to be void, or neither if the trial held.
type huntTrialJSON struct {
	Series    string         `json:"series"`
	Purpose   record.Purpose `json:"purpose"`
	Scenario  string         `json:"scenario"`
	Violation *violationJSON `json:"violation"`
	Void      *string        `json:"void"`
}

type violationJSON struct {
	Kind string `json:"kind"`
	Text string `json:"text"`
}

func huntToJSON(h hunt.Result) huntJSON {
	question := h.Series.Hunt
	return huntJSON{
		Address: h.Series.Address, Series: h.Series.ID, Started: h.Series.Started, Verdict: h.Verdict, Reason: h.Reason,
		On: question.On, Seed: question.Seed, MaxFaults: question.MaxFaults, Shards: question.Shards, Budget: h.Budget.Seconds(), Spent: inSeconds(h.Spent),
		Scenarios: h.Scenarios, Void: h.Void, FollowUps: h.FollowUps, States: h.States, Untried: append([]string{}, h.Untried...),
		Findings: each(h.Findings, func(f hunt.Finding) huntFindingJSON {
			return huntFindingJSON{violationJSON{f.Kind, f.Text}, f.Title, f.Faults, f.Reproduced, f.Tries, orNull(f.Caveat), append([]string{}, f.Alike...), f.HCL, f.Trial.Series.ID}
		}),
		Trials: each(h.Played, huntTrialToJSON),
	}
}

func huntTrialToJSON(t hunt.Trial) huntTrialJSON {
	out := huntTrialJSON{Series: t.Cell.Series.ID, Purpose: t.Purpose, Scenario: hunt.Title(t.Scenario), Void: orNull(t.Void)}
	if t.Violation != nil {
		out.Violation = &violationJSON{t.Violation.Kind, t.Violation.Text}
	}
	return out
}
