package tune

import (
	"time"

	"vlab/internal/judge"
	"vlab/internal/record"
	"vlab/internal/stats"
	"vlab/schema"
)

// Ranking is what the models say of a tune's settings.
type Ranking struct {
	On, Of schema.Addr
	Keep   []schema.Addr
	Metric judge.Metric
	// Keys are those of vary, in order.
	Keys   []string
	Budget time.Duration
	// Each of the Combinations is Invalid, is RuledOut by the models, or is one of the Candidates.
	Combinations      int
	Invalid, RuledOut []record.Dropped
	// Candidates has the best first.
	Candidates []Candidate
	// Front is the trade-off: the best prediction for each stall that can be ridden out, the shortest stall first. It
	// includes settings that are [RuledOut], and is empty if the load balancer has no model of a stall.
	Front []Candidate
}

// Candidate is one combination of the values.
type Candidate struct {
	// Settings has a value for each key. Title writes them on one line: "lease_duration=7s retry_period=1s".
	Settings map[string]string
	Title    string
	// Predicted is the band of the metric, or nil.
	Predicted *record.Band
	// RidesOut is the length up to which a stall of the API server leaves the VIP in place. It is zero without a model.
	RidesOut time.Duration
	// Doubts has the cells of which the models cannot tell whether they hold.
	Doubts []schema.Addr

	Fate Fate
	// Reason explains the fate, and is empty for [Untried].
	Reason string
	// Measured is nil unless a run of the cell in of was judged. It is from the fresh runs if the candidate is confirmed,
	// and otherwise from those that took part in the choice.
	Measured *Figure
	// Trials has the candidate's own, in order.
	Trials []Trial
}

// Fate is what became of a candidate.
type Fate string

// The fates, in the order of a result's candidates.
const (
	// Confirmed is the winner's.
	Confirmed Fate = "confirmed"
	// Unfinished candidates were still in the race when the search stopped.
	Unfinished Fate = "unfinished"
	// Beaten candidates were not shown to be better than another.
	Beaten Fate = "beaten"
	// Undecided candidates had too many void runs, or runs that could not decide an expectation.
	Undecided Fate = "undecided"
	// Broken candidates failed a cell.
	Broken Fate = "broken"
	// Down candidates had an install that did not come up.
	Down    Fate = "down"
	Untried Fate = "untried"
	// RuledOut appears only in [Ranking.Front].
	RuledOut Fate = "ruled_out"
)

// Figure is a tune's metric over some runs.
type Figure struct {
	// Median is +Inf if half of the runs or more have no value.
	Median float64
	Runs   int
	// Interval is the 95% interval of the median, and only a confirmed candidate has one. Its upper end may be +Inf.
	Interval *stats.Interval
}

// Trial is a judged series of one cell under a candidate.
type Trial struct {
	// Fresh is set if it belongs to a confirmation.
	Fresh bool
	Cell  judge.Cell
}

// Outcome is how a tune ended.
type Outcome string

// The outcomes.
const (
	// Found tunes have a confirmed winner, and the verdict [judge.Holds].
	Found Outcome = "found"
	// NoneMeets is an answer too: every candidate breaks a constraint. Its verdict is [judge.Measured].
	NoneMeets Outcome = "none_meets"
	// The others are [judge.Inconclusive]. An Interrupted tune has budget left, and a NoVerdict one has no candidate left.
	OutOfBudget Outcome = "out_of_budget"
	Interrupted Outcome = "interrupted"
	NoVerdict   Outcome = "no_verdict"
)

// Result is a judged tune. Its candidates are in order of fate, and then of their measured and predicted figures.
type Result struct {
	Series  *record.Series
	Verdict judge.Verdict
	Outcome Outcome
	// Reason is the answer in a sentence or two, without a capital or a final stop.
	Reason string
	Ranking
	Spent time.Duration
	// Tried counts the candidates that have a trial. They come first.
	Tried int

	// Closest is set only for [NoneMeets], and may be nil even then. It is the candidate that lasted for the most runs, or
	// else the setting that rides out the longest stall.
	Closest *Candidate
	// Best is the first candidate if that is confirmed, and else nil. The rest is set only with it.
	Best *Candidate
	// Evidence has a line for each cell: how many fresh runs the claim rests on, and what the models add.
	Evidence []string
	Paste    []Snippet
}

// Snippet is lines of HCL, without indentation.
type Snippet struct {
	// Where completes "Paste this into": "kube_vip.lb", or "a var file".
	Where string
	HCL   string
}
