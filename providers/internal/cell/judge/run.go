package judge

import (
	"cmp"
	"fmt"
	"time"

	"vlab/internal/probe"
	"vlab/providers/internal/cell/record"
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
	// Unrecovered is set if clients were still failing, or the VIP had no holder, when the wait after the undo ran out.
	Unrecovered string
	Metrics     map[string]Value
}

// Judged reports whether the run counts towards expectations and medians.
func (r Run) Judged() bool { return !r.Warmup && r.Void == "" }

// value never takes a metric that the run lacks for zero.
func (r Run) value(metric string) Value {
	if v, ok := r.Metrics[metric]; ok {
		return v
	}
	return Value{Missing: "it was not measured"}
}

// Measure reads a run's events.
func Measure(run *record.Run, events Events) (Run, error) {
	measured := Run{Record: run, Environment: run.Environment.String(), Warmup: run.Warmup, Void: run.Void, Metrics: map[string]Value{}}
	gauges := map[string]gauge{}
	for _, m := range Metrics() {
		if m.In(run) {
			gauges[m.Name] = m.gauge(run)
		}
	}
	if lacks := incomplete(run); lacks != "" {
		measured.Void = cmp.Or(run.Void, lacks)
	} else {
		recovered, valid := newRecovery(run), &validity{run: run, heard: map[string]bool{}}
		err := events.Events(run, func(e record.Event) {
			recovered.see(e)
			valid.see(e)
			for _, g := range gauges {
				g.see(e)
			}
		})
		if err != nil {
			return measured, err
		}
		measured.Void = cmp.Or(run.Void, valid.void())
		// A flaw in the run can blur a number, but it cannot excuse a system that stays down.
		if reason := recovered.unrecovered(); reason != "" && valid.restless == "" {
			measured.Void, measured.Unrecovered = "", reason
		}
	}
	for name, g := range gauges {
		if measured.Metrics[name] = g.value(); measured.Void != "" {
			measured.Metrics[name] = Value{Missing: "the run is void"}
		}
	}
	return measured, nil
}

// incomplete says why a record does not span a fault and its undo. Without this, a run in which
// nothing was seen would pass for one in which nothing went wrong.
func incomplete(run *record.Run) string {
	switch m := run.Marks; {
	case m.Inject == 0 || m.InPlace == 0 || m.Undone == 0:
		return "the record has no fault"
	case len(run.Clients) == 0:
		return "the record has no client"
	case m.End < m.Undone:
		return "the clients missed their schedule: one stopped before the undo"
	}
	return ""
}

// recovery tells whether the clients' successes lasted to the end of a run.
type recovery struct {
	run         *record.Run
	lastFailure probe.Time
	// failing has the clients whose last request failed.
	failing map[string]bool
}

func newRecovery(run *record.Run) *recovery { return &recovery{run: run, failing: map[string]bool{}} }

func (r *recovery) see(e record.Event) {
	if !exposed(e, r.run) {
		return
	}
	if e.Request.Outcome == probe.OK {
		delete(r.failing, e.From)
		return
	}
	r.failing[e.From], r.lastFailure = true, max(r.lastFailure, e.At)
}

func (r *recovery) unrecovered() string {
	marks := r.run.Marks
	switch reason := fmt.Sprintf("not recovered after %.0f s", marks.End.Sub(marks.Undone).Seconds()); {
	case r.run.Abandoned:
		return reason + ": " + r.run.Unsettled
	case len(r.failing) > 0 || r.lastFailure != 0 && marks.End.Sub(r.lastFailure) < r.run.Settle:
		return reason
	default:
		return ""
	}
}

// validity finds what voids a run in its clients' own records.
type validity struct {
	run      *record.Run
	restless string
	latest   time.Duration
	heard    map[string]bool
}

func (v *validity) see(e record.Event) {
	switch {
	case e.Request == nil:
	case exposed(e, v.run):
		v.heard[e.From], v.latest = true, max(v.latest, e.Request.Late)
	case e.At < v.run.Marks.Inject && e.Request.Outcome != probe.OK && v.restless == "":
		v.restless = fmt.Sprintf("the lab was not at rest: a request of %s failed before the fault (%s)", e.From, e.Request.Outcome)
	}
}

func (v *validity) void() string {
	if v.restless != "" {
		return v.restless
	}
	for _, client := range v.run.Clients {
		if !v.heard[client] {
			return "the clients missed their schedule: " + client + " sent nothing"
		}
	}
	if v.latest > Tolerance {
		return fmt.Sprintf("the clients missed their schedule: a request went out %s late, at a load of %.1f on %d CPUs",
			v.latest.Round(time.Millisecond), v.run.HostLoad, v.run.HostCPUs)
	}
	return ""
}
