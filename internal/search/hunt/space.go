package hunt

import (
	"slices"
	"time"

	"vlab/internal/record"
)

// Space is what a hunt can draw its scenarios from.
type Space struct {
	// Workloads has at least one. The first has no arguments.
	Workloads []Workload
	// Allows reports whether a cell could have a scenario. It may be slow.
	Allows func(record.Scenario) bool
}

// Workload is some arguments of that block, and the faults that go with them.
type Workload struct {
	Args     []record.Argument
	Variants []Variant
}

// Variant is a kind of fault with its arguments, and without a schedule.
type Variant struct {
	Kind, Name, Family string
	Args               []record.Argument
	// Holds has at least one, in ascending order. Moves is set if another node takes the VIP over within the last.
	Holds []time.Duration
	Moves bool
	// It cannot start while another fault has taken a part that it takes or needs. If it needs the API, its undo does too.
	Takes, Needs Part
}

// Part is a set of the lab's parts.
type Part int

// The parts. Holder is that some node has the VIP. After a takeover one has, with a Link and an Announcer of its own.
const (
	Holder Part = 1 << iota
	Link
	Announcer
	API
	Replicas
	Service
)

// clearance is how long a part may take to be usable again after a fault, as a container that restarts does.
const clearance = 3 * time.Second

func (v Variant) fault(hold time.Duration) record.ScenarioFault {
	return record.ScenarioFault{Kind: v.Kind, Variant: v.Name, Family: v.Family, Args: v.Args, Hold: hold}
}

func (v Variant) longest() time.Duration { return v.Holds[len(v.Holds)-1] }

func (w Workload) variant(f record.ScenarioFault) (Variant, bool) {
	i := slices.IndexFunc(w.Variants, func(v Variant) bool { return v.Kind == f.Kind && v.Name == f.Variant })
	if i < 0 {
		return Variant{}, false
	}
	return w.Variants[i], true
}

func (s Space) workload(of record.Scenario) Workload {
	i := slices.IndexFunc(s.Workloads, func(w Workload) bool { return slices.Equal(w.Args, of.Workload) })
	return s.Workloads[max(i, 0)]
}

// scenario gives faults the arguments that they have with this workload. It is not ok if its run would probably be void.
func (w Workload) scenario(faults []record.ScenarioFault) (s record.Scenario, ok bool) {
	s = record.Scenario{Workload: w.Args, Faults: slices.Clone(faults)}
	variants := make([]Variant, len(faults))
	for i := range s.Faults {
		if variants[i], ok = w.variant(faults[i]); !ok {
			return s, false
		}
		s.Faults[i].Args = variants[i].Args
	}
	if len(faults) > 0 {
		s.Faults[0].Start, s.Faults[0].Pause = "", 0
	}
	for i := 1; i < len(faults); i++ {
		if !follows(s.Faults[:i+1], variants) {
			return s, false
		}
	}
	return s, true
}

// follows reports whether the last fault can start as it says.
func follows(faults []record.ScenarioFault, variants []Variant) bool {
	last, times := len(faults)-1, begins(faults)
	f, previous := faults[last], faults[last-1]
	switch {
	case !cued(f) && len(times) <= last,
		f.Start == record.During && f.Pause >= lasts(previous),
		f.Start == record.AtTakeover && (!variants[last-1].Moves || previous.Hold < variants[last-1].longest()):
		return false
	}
	for i, earlier := range faults[:last] {
		startsBetween := func(start record.Start) bool {
			return slices.ContainsFunc(faults[i+1:], func(f record.ScenarioFault) bool { return f.Start == start })
		}
		a, b := variants[i], variants[last]
		contested := a.Takes&(b.Takes&^Holder|b.Needs) | b.Takes&a.Needs&API
		if startsBetween(record.AtTakeover) {
			contested &^= Holder | Link | Announcer
		}
		// A cue comes no sooner than the last fault whose time is known.
		if contested != 0 && times[len(times)-1] < times[min(i, len(times)-1)]+lasts(earlier)+clearance {
			return false
		}
	}
	return true
}

// lasts returns the time from a fault's first injection to its last undo.
func lasts(f record.ScenarioFault) time.Duration {
	return f.Hold + time.Duration(max(f.Repeat-1, 0))*f.Every
}

func cued(f record.ScenarioFault) bool {
	return f.Start == record.AtTakeover || f.Start == record.AtRecovery
}

// begins returns when each fault does, from time zero, up to the first that waits for a cue.
func begins(faults []record.ScenarioFault) (times []time.Duration) {
	var begin, end time.Duration
	for _, f := range faults {
		switch f.Start {
		case record.AtTakeover, record.AtRecovery:
			return times
		case record.Afterwards:
			begin = end
		}
		begin += f.Pause
		times, end = append(times, begin), max(end, begin+lasts(f))
	}
	return times
}
