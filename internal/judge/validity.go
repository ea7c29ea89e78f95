package judge

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"vlab/internal/agent"
	"vlab/internal/record"
)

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

// validity finds what voids a run in its clients' own records.
type validity struct {
	run      *record.Run
	restless string
	latest   time.Duration
	heard    map[string]bool
	// failing tells of each client whether its last first try before the fault failed.
	failing map[string]bool
}

func newValidity(run *record.Run) *validity {
	return &validity{run: run, heard: map[string]bool{}, failing: map[string]bool{}}
}

func (v *validity) see(e record.Event) {
	if atRisk(e, v.run) {
		v.heard[e.From], v.latest = true, max(v.latest, e.Request.Late)
	}
	if e.At >= v.run.Marks.Inject {
		return
	}
	if broke(e) && e.At >= v.run.Marks.Start && v.restless == "" {
		v.restless = fmt.Sprintf("the lab was not at rest: the connection of %s broke before the fault (%s)", e.From, e.Connection.Ended)
	}
	if e = firstTry(e); e.Request != nil && !atRisk(e, v.run) {
		if v.failing[e.From] = e.Request.Outcome != agent.OK; v.failing[e.From] && v.restless == "" {
			v.restless = fmt.Sprintf("the lab was not at rest: a request of %s failed before the fault (%s)", e.From, e.Request.Result())
		}
	}
}

// downAtFault reports whether the system was down already, so that the fault is not to blame.
func (v *validity) downAtFault() bool {
	return slices.Contains(slices.Collect(maps.Values(v.failing)), true)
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
