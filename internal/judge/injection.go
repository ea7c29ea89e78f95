package judge

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"vlab/internal/agent"
	"vlab/internal/record"
)

// IsScenario reports whether a run has the injections of several fault blocks.
func IsScenario(run *record.Run) bool {
	return slices.ContainsFunc(run.Injections, func(in record.Injection) bool { return in.Step != run.Injections[0].Step })
}

// injection is one time that a fault was in place. Its span lasts until the first injection after its undo.
type injection struct {
	record.Injection
	// number counts from 1.
	number int
	until  agent.Time
	// inScenario is set if the run has other faults, and repeat if its own fault was injected before.
	inScenario, repeat bool
	// due is set by [markDue].
	due bool
}

func injectionsOf(run *record.Run) []injection {
	all, scenario := make([]injection, len(run.Injections)), IsScenario(run)
	for i, in := range run.Injections {
		sameFault := func(other record.Injection) bool { return other.Step == in.Step }
		all[i] = injection{
			Injection: in, number: i + 1, until: math.MaxInt64,
			inScenario: scenario, repeat: slices.ContainsFunc(run.Injections[:i], sameFault),
		}
		for _, later := range run.Injections[i+1:] {
			if sameFault(later) || later.Inject >= in.Undo {
				all[i].until = later.Inject
				break
			}
		}
	}
	return all
}

// markDue returns the injections, with those marked that must have a value of some metric. The span of any other
// ends when a due one is injected or undone, because what follows is the due one's doing.
func markDue(run *record.Run, due func(injection) bool) []injection {
	all := injectionsOf(run)
	for i := range all {
		all[i].due = due(all[i])
	}
	for i, in := range all {
		for _, other := range all {
			if !in.inScenario || in.due || !other.due {
				continue
			}
			if other.number > in.number {
				all[i].until = min(all[i].until, other.Inject)
			} else if other.Undo > in.Inject {
				all[i].until = min(all[i].until, other.Undo)
			}
		}
	}
	return all
}

func (in injection) spans(at agent.Time) bool { return in.Inject <= at && at < in.until }

// displaces reports whether the VIP must leave the node that has it when the injection begins.
func (in injection) displaces(holder string) bool {
	hit := slices.Concat(in.Nodes, in.Unreachable)
	spared := len(hit) > 0 && !slices.Contains(hit, holder)
	if !in.inScenario {
		return !spared
	}
	// A fault that flaps keeps hitting the node that the VIP has left.
	return slices.Contains(in.Unreachable, holder) || in.Moves && (!in.repeat || !spared)
}

// cutOffAt reports whether an injection kept clients from a node at a time.
func cutOffAt(run *record.Run, node string, at agent.Time) bool {
	return slices.ContainsFunc(run.Injections, func(in record.Injection) bool {
		return in.Inject <= at && at < in.Undo && slices.Contains(in.Unreachable, node)
	})
}

// impact ranks what an injection did to a node.
type impact int

const (
	untouched impact = iota
	actedOn
	isolated
)

func (in injection) impactOn(node string) impact {
	switch {
	case slices.Contains(in.Unreachable, node), slices.Contains(in.Rebooted, node):
		return isolated
	case slices.Contains(in.Nodes, node):
		return actedOn
	}
	return untouched
}

// explains reports whether a node's condition at a time is the injection's doing. Of all the injections that span
// the time, it is the doing of those with the greatest impact on the node.
func (in injection) explains(node string, at agent.Time, all []injection) bool {
	greatest := untouched
	for _, other := range all {
		if other.spans(at) {
			greatest = max(greatest, other.impactOn(node))
		}
	}
	// A node may still be booting when the next fault comes elsewhere.
	booting := in.inScenario && greatest == untouched && at >= in.Undo && slices.Contains(in.Rebooted, node)
	return booting || in.spans(at) && in.impactOn(node) == greatest
}

// timeTo returns the time from the fault to something that happened, or says that it never did if at is zero.
func (in injection) timeTo(at agent.Time, run *record.Run, never string) Value {
	switch {
	case at == 0:
		return Value{Missing: never}
	case run.CutShort && at > min(in.Undo, run.Marks.Undo):
		return Value{Missing: never + " while the fault lasted"}
	}
	return seconds(max(at.Sub(in.InPlace), 0))
}

// worstInjection returns the highest of the injections' values, where a missing one is the highest of all. It passes
// over those of which nothing was due, unless no other is left.
func worstInjection(all []injection, of func(injection) (v Value, due bool)) Value {
	var found, lacking, idle []Value
	var culprit int
	for _, in := range all {
		switch v, due := of(in); {
		case v.Missing == "":
			found = append(found, v)
		case due:
			lacking, culprit = append(lacking, v), cmp.Or(culprit, in.number)
		default:
			idle = append(idle, v)
		}
	}
	switch {
	case lacking != nil && found != nil:
		return Value{Missing: fmt.Sprintf("in injection %d, %s", culprit, lacking[0].Missing)}
	case lacking != nil:
		return lacking[0]
	case found != nil:
		return slices.MaxFunc(found, func(a, b Value) int { return cmp.Compare(a.Number, b.Number) })
	case idle != nil:
		return idle[0]
	}
	return Value{Missing: "the record has no fault"}
}
