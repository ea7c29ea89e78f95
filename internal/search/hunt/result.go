package hunt

import (
	"time"

	"vlab/internal/judge"
	"vlab/internal/record"
)

// Result is a judged hunt, over all the shards that were given.
type Result struct {
	// Series is that of the first shard.
	Series  *record.Series
	Verdict judge.Verdict
	// Reason says why, for any verdict.
	Reason string
	// Scenarios counts those that were explored and judged, and Void those that could not be judged. FollowUps counts the
	// trials that repeated, shrank or confirmed a violation.
	Scenarios, Void, FollowUps int
	// States counts the distinct things that the load balancer was seen to do.
	States        int
	Spent, Budget time.Duration
	// Untried has the kinds of fault that were in no judged scenario.
	Untried  []string
	Findings []Finding
	// Played has the trials that are over, as the hunt takes them.
	Played []Trial
}

// Finding is a violation, with the smallest scenario that is known to cause it.
type Finding struct {
	Violation
	// Title names the faults in words, and Faults counts them. With none, the install needs no fault to go wrong.
	Title  string
	Faults int
	// Reproduced counts the violations in Tries fresh runs of the cell. The run that chose the cell is not among them.
	Reproduced, Tries int
	// Caveat is empty, or a clause that says what is unsure: that it never happened again, or that the hunt ended first.
	Caveat string
	// Alike has the titles of other scenarios with the same violation and the same families of fault.
	Alike []string
	// HCL is the cell to paste. It is formatted, and ends in a line break.
	HCL string
	// Trial shows the violation in its only run.
	Trial judge.Cell
}

// Violation is a run's breach of what must be true after a heal.
type Violation struct {
	// Kind is [NotRecovered], or the kind of a [record.Finding].
	Kind string
	Text string
}

// NotRecovered is the kind of a violation for which a run has no finding.
const NotRecovered = "not_recovered"

// Outline is what a plan shows of a hunt.
type Outline struct {
	// Kinds has the kinds of fault that it draws from.
	Kinds   []string
	LeftOut []LeftOut
	// Workloads has each that it draws from, in words.
	Workloads []string
	// Checks has what must be true after each heal, in words.
	Checks    []string
	MaxFaults int
	// Budget and Scenarios are this shard's share. Scenarios is zero without a limit.
	Budget    time.Duration
	Scenarios int
}

// LeftOut is some kinds of fault that a hunt does not draw, for one reason.
type LeftOut struct {
	Kinds []string
	// Why is a clause.
	Why string
}
