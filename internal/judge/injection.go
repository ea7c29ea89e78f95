package judge

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"vlab/internal/agent"
	"vlab/internal/record"
)

// injection is one time that the fault was in place, with all that follows until the next.
type injection struct {
	record.Injection
	// number counts from 1.
	number int
	until  agent.Time
}

func injectionsOf(run *record.Run) []injection {
	all := make([]injection, len(run.Injections))
	for i, spell := range run.Injections {
		if all[i] = (injection{spell, i + 1, math.MaxInt64}); i > 0 {
			all[i-1].until = spell.Inject
		}
	}
	return all
}

func (in injection) spans(at agent.Time) bool { return in.Inject <= at && at < in.until }

// spared reports whether it is known to have acted on other nodes only.
func (in injection) spared(node string) bool {
	hit := slices.Concat(in.Nodes, in.Unreachable)
	return len(hit) > 0 && !slices.Contains(hit, node)
}

// timeTo returns the time from the fault to something that happened, or says that it never did if at is zero.
func (in injection) timeTo(at agent.Time, run *record.Run, never string) Value {
	switch {
	case at == 0:
		return Value{Missing: never}
	case run.CutShort && at > in.Undo:
		return Value{Missing: never + " while the fault lasted"}
	}
	return seconds(max(at.Sub(in.InPlace), 0))
}

// worstInjection returns the highest of the injections' values, where a missing one is the highest of all. It passes
// over those of which nothing was due, unless no other is left.
func worstInjection(run *record.Run, of func(injection) (v Value, due bool)) Value {
	var found, lacking, idle []Value
	var culprit int
	for _, in := range injectionsOf(run) {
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
