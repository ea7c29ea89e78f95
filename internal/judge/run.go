package judge

import (
	"cmp"
	"slices"
	"time"

	"vlab/internal/record"
)

// Tolerance is what measuring may cost: the slack around a predicted band, and the most that a
// request may be late.
const Tolerance = 100 * time.Millisecond

// Events gives access to the events of runs, as a [record.Dir] does.
type Events interface {
	Events(run *record.Run, see func(record.Event)) error
}

// Run is a measured run.
type Run struct {
	Record      *record.Run
	Environment string
	Warmup      bool
	// Void says why the run does not count, and is empty if it does.
	Void string
	// Unrecovered is set if the system was not whole again when the wait after the undo ran out.
	Unrecovered string
	Findings    []record.Finding
	Metrics     map[string]Value
	// Episodes has the one that gave each group of clients its outage, and under the empty name the worst of those.
	Episodes map[string]*Episode
	// Conditions is zero if the record has no fault.
	Conditions Conditions
}

// Judged reports whether the run counts towards expectations and medians.
func (r Run) Judged() bool { return !r.Warmup && r.Void == "" }

// Broken says what the run left broken, which fails its cell whatever that expects. It is empty if nothing.
func (r Run) Broken() string {
	if i := slices.IndexFunc(r.Findings, func(f record.Finding) bool { return f.Fatal }); i >= 0 && r.Unrecovered == "" {
		return "it cannot fail over again: " + r.Findings[i].Text
	}
	return r.Unrecovered
}

// value never takes a metric that the run lacks for zero.
func (r Run) value(metric string) Value {
	if v, ok := r.Metrics[metric]; ok {
		return v
	}
	return Value{Missing: "it was not measured"}
}

// Measure reads a run's events. It does not change the record.
func Measure(run *record.Run, events Events) (Run, error) {
	measured := Run{
		Record: run, Environment: run.Environment.String(), Warmup: run.Warmup, Void: run.Void,
		Findings: slices.Clone(run.Findings), Metrics: map[string]Value{},
	}
	own, routed := MetricsIn(run), gauges{}
	readings := make([]gauge, len(own))
	for i, m := range own {
		readings[i] = m.gauge(run)
		routed[m.Group] = append(routed[m.Group], readings[i])
	}
	recovered, valid, episodes := newRecovery(run), newValidity(run), newEpisodes(run)
	if lacks := incomplete(run); lacks != "" {
		measured.Void = cmp.Or(run.Void, lacks)
	} else {
		around := newConditions(run)
		err := events.Events(run, func(e record.Event) {
			recovered.see(e)
			valid.see(e)
			episodes.see(e)
			around.see(e)
			routed.see(e)
		})
		if err != nil {
			return measured, err
		}
		measured.Void, measured.Conditions = cmp.Or(run.Void, valid.void()), around.Conditions
		// A flaw in the run can blur a number, but it cannot excuse a system that stays down.
		if reason := recovered.unrecovered(""); reason != "" && !valid.downAtFault() {
			measured.Void, measured.Unrecovered = "", reason
		}
		measured.Findings = append(measured.Findings, recovered.findings()...)
		if measured.Void == "" {
			measured.Episodes = episodes.byGroup()
		}
	}
	for i, m := range own {
		switch {
		case measured.Void != "":
			measured.Metrics[m.Name] = Value{Missing: "the run is void"}
		case measured.Unrecovered != "" && m.OfRequests && recovered.unrecovered(m.Group) != "":
			measured.Metrics[m.Name] = Value{Missing: measured.Unrecovered}
		default:
			measured.Metrics[m.Name] = readings[i].value()
		}
	}
	return measured, nil
}
