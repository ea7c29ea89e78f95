package hunt

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"vlab/internal/judge"
	"vlab/internal/record"
)

// Trial is a scenario that has been played.
type Trial struct {
	record.Scenario
	// Violation is nil if the run had none. Void then says why it proves nothing, and is empty if it does.
	Violation *Violation
	Void      string
	// Untested is set if it is void because vlab could not test every standby.
	Untested bool
	// Contained is set if the violation is only an address that the test of the standbys left. That hides no other.
	Contained bool
	// Unlucky is set if it was void whatever its faults, as when the host was too busy for the clients or an error ended it.
	Unlucky bool
	// Stalled is set if it was void, and no fault is known to have come.
	Stalled bool
	// States has each that its run reached, once.
	States []string
	// Cell has its records.
	Cell judge.Cell
}

// Over reports whether a judged trial has had its run, or has been given up.
func Over(cell judge.Cell) bool { return len(cell.Runs) > 0 || cell.Series.Scenario.Error != "" }

// TrialOf reads a judged trial that is [Over].
func TrialOf(cell judge.Cell, events judge.Events) (t Trial, err error) {
	t = Trial{Scenario: *cell.Series.Scenario, Cell: cell}
	if len(cell.Runs) == 0 {
		t.Void, t.Stalled, t.Unlucky = t.Error, true, !t.Mistake
		return t, nil
	}
	run := cell.Runs[0]
	// After a kill, the run's own times are all that there is.
	t.Took = cmp.Or(t.Took, run.Record.RestWait+max(run.Record.Marks.End.Sub(run.Record.Marks.Start), 0))
	if t.Violation = violationOf(run); t.Violation == nil {
		// If the scenario has left no standby with a replica, no load balancer could fail over.
		t.Void, t.Unlucky = cmp.Or(run.Void, run.Broken(), judge.Untested(run.Record)), run.Void != "" && run.Record.Void == ""
		t.Stalled, t.Untested = t.Void != "" && len(run.Record.Injections) == 0, judge.Untested(run.Record) != ""
	}
	t.Contained = t.Violation != nil && t.Violation.isLeftover() && run.Unrecovered == ""
	if t.Void == "" && len(run.Record.Injections) > 0 {
		t.States, err = statesOf(run, events)
	}
	return t, err
}

// violationOf returns the gravest thing that makes a run fail a hunt's [Cell], or nil. A flaw in the run does not excuse a repair.
func violationOf(run judge.Run) *Violation {
	// An address that an announcer leaves when the check stops it must not hide a standby that then fails.
	repairs := append(judge.FailedStandbys(run.Record), judge.Repairs(run.Record)...)
	leftByFault := func(f record.Finding) bool {
		return f.Kind == record.LeftoverAddress && strings.HasPrefix(f.Text, record.AfterHeal)
	}
	switch {
	case run.Unrecovered != "" && slices.ContainsFunc(repairs, leftByFault):
		return &Violation{string(record.LeftoverAddress), run.Unrecovered}
	case run.Unrecovered != "" && !strings.Contains(run.Unrecovered, run.Record.Unsettled):
		return &Violation{NotRecovered, run.Unrecovered + ": " + run.Record.Unsettled}
	case run.Unrecovered != "":
		return &Violation{NotRecovered, run.Unrecovered}
	case len(repairs) > 0:
		return &Violation{string(repairs[0].Kind), repairs[0].Text}
	}
	return nil
}

func (v Violation) isLeftover() bool { return v.Kind == string(record.LeftoverAddress) }

// particulars are the names of nodes, and figures.
var particulars = regexp.MustCompile(`"[^"]*"((,| and) "[^"]*")*|\S*\d\S*`)

// symptom is the same for violations that look alike.
func (v Violation) symptom() string {
	if v.Kind != NotRecovered && !v.isLeftover() {
		return v.Kind
	}
	return particulars.ReplaceAllString(v.Text, "_")
}

// resembles reports whether two violations may be one bug's. An election that is stuck shows in several ways, depending on
// how many nodes it has caught. An address that is left is another matter, and so is each moment at which that happens.
func (v Violation) resembles(other Violation) bool {
	return !v.isLeftover() && !other.isLeftover() || v.symptom() == other.symptom()
}

func (t Trial) explores() bool { return t.Purpose == record.Explore }

func (t Trial) held() bool { return t.Violation == nil && t.Void == "" }

func spent(trials []Trial) (sum time.Duration) {
	for _, t := range trials {
		sum += t.Took
	}
	return sum
}

func count(trials []Trial, match func(Trial) bool) (n int) {
	for _, t := range trials {
		if match(t) {
			n++
		}
	}
	return n
}

// judged counts the scenarios that have been explored, and were not void.
func judged(trials []Trial) int {
	return count(trials, func(t Trial) bool { return t.explores() && t.Void == "" })
}
