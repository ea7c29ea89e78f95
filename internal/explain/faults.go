package explain

// This file has the waits for a fault to end.

import (
	"cmp"
	"slices"

	"vlab/internal/agent"
	"vlab/internal/judge"
	"vlab/internal/record"
)

// harm is how a kind of fault makes requests fail, where the record does not show that.
type harm int

const (
	unknown harm = iota
	harmless
	// A replica is told to stop, exits by itself, or runs on and fails its readiness probe.
	stops
	exits
	failsProbe
	// slows may cost requests for as long as it lasts, and drops does.
	slows
	drops
	// reconfigures may change the endpoints, and leaves the replicas sound.
	reconfigures
)

var harms = map[harm][]string{
	harmless:     {"none", "idle"},
	stops:        {"pod_delete", "scale_in", "rolling_update", "node_drain", "upgrade"},
	exits:        {"crash", "process_kill", "liveness_restart", "silent_peer"},
	failsProbe:   {"cannot_serve", "app_stall", "reset", "blackhole"},
	slows:        {"latency", "cpu_throttle"},
	drops:        {"packet_loss", "dns_blackhole"},
	reconfigures: {"service_update"},
}

func harmOf(kind string) harm {
	for h, kinds := range harms {
		if slices.Contains(kinds, kind) {
			return h
		}
	}
	return unknown
}

// harmfulFaults returns the times of the faults that cost requests by themselves, if the failures began before another fault did.
func (s scene) harmfulFaults() (waits []wait) {
	for i, in := range s.run.Injections {
		other := func(later record.Injection) bool {
			return later.Step != in.Step && later.Inject <= s.From.Add(judge.Tolerance)
		}
		harm, first := harmOf(s.settings.kindOf(in)), !judge.IsScenario(s.run) || s.began(i) <= s.From
		if (harm == slows || harm == drops) && first && !slices.ContainsFunc(s.run.Injections[i+1:], other) {
			waits = append(waits, s.fault(i, in))
		}
	}
	return waits
}

// lossyFaults returns the times in which packets were dropped, whatever else went on.
func (s scene) lossyFaults() (waits []wait) {
	for i, in := range s.run.Injections {
		if harmOf(s.settings.kindOf(in)) == drops {
			waits = append(waits, s.fault(i, in))
		}
	}
	return waits
}

// faultsDuring returns the titles of a scenario's faults that were in place at some time.
func (s scene) faultsDuring(from, to agent.Time) (titles []string) {
	for _, in := range s.run.Injections {
		if judge.IsScenario(s.run) && in.Inject < to && from < in.Undone && !slices.Contains(titles, in.Fault) {
			titles = append(titles, in.Fault)
		}
	}
	return titles
}

// endedFaults returns the times of the other faults for which nothing fails over, if the failures ended with their undo.
func (s scene) endedFaults() (waits []wait) {
	for i, in := range s.run.Injections {
		harm, failsOver := harmOf(s.settings.kindOf(in)), in.Moves || in.Removes || len(in.Unreachable) > 0
		// An automatic hold ends a whole settling time after the last failure.
		withUndo := in.Undo.Add(-s.run.Settle/2) < s.To && s.To < in.Undone.Add(s.run.Settle)
		if withUndo && (harm == reconfigures || harm == unknown && !failsOver) {
			waits = append(waits, s.fault(i, in))
		}
	}
	return waits
}

func (s scene) fault(i int, in record.Injection) wait {
	kind := s.settings.kindOf(in)
	return wait{s.began(i), cmp.Or(in.Undone, s.To), Fault, s.settings.hold(kind), while("the fault " + kind + " lasted")}
}
