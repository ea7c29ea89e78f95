package hunt

import (
	"slices"

	"vlab/internal/record"
)

const (
	// mostRepeats is how often a violation gets to happen again before it is left unshrunk.
	mostRepeats = 3
	// The smallest scenario gets fewestRuns fresh runs, or mostRuns unless it violates in each.
	fewestRuns, mostRuns = 3, 6
	// mostVoids ends the tries of one scenario.
	mostVoids = 3
)

// suspect is a violation, and what following it up has shown so far.
type suspect struct {
	// origin is the number of the trial that first had it. shown is the first with the smallest scenario so far.
	origin int
	shown  Trial
	// repeated is set once it has happened again, and shrunk once nothing smaller was left to try.
	repeated, shrunk bool
	// misses counts the runs in which a scenario that can violate did not.
	misses int
	// tallies is by the key of a scenario. That of the smallest lacks the run that chose it, which would flatter it.
	tallies map[string]tally
	// alike has the scenarios that it explains.
	alike []record.Scenario
}

type tally struct{ violated, held, void int }

func (t tally) judged() int { return t.violated + t.held }

// suspectsOf goes through a shard's trials.
func suspectsOf(trials []Trial) (all []*suspect) {
	for i, t := range trials {
		own := slices.IndexFunc(all, func(s *suspect) bool { return s.origin == t.Origin })
		known := slices.IndexFunc(all, func(s *suspect) bool { return s.origin != t.Origin && s.explains(t) })
		switch {
		case own >= 0 && all[own].see(t, known >= 0):
		case known >= 0:
			all[known].alike = append(all[known].alike, t.Scenario)
		case t.Violation != nil:
			all = append(all, &suspect{origin: i + 1, shown: t, tallies: map[string]tally{}})
		}
	}
	return all
}

// see takes a trial that follows the suspect up, and reports false if that has another bug's violation. Shrinking must
// not slip to such a one.
func (s *suspect) see(t Trial, known bool) bool {
	k := key(t.Scenario)
	smallest := k == key(s.shown.Scenario)
	own := t.Violation != nil && t.Violation.resembles(*s.shown.Violation) && (smallest || !known)
	sum := s.tallies[k]
	switch {
	case t.Void != "":
		sum.void++
	case !own && smallest:
		sum.held++
		s.misses++
	case smallest:
		sum.violated++
		s.repeated = true
	case !own:
		sum.held++
	default:
		if t.Violation.symptom() != s.shown.Violation.symptom() {
			s.alike = append(s.alike, s.shown.Scenario)
		}
		s.shown, s.repeated, sum = t, true, tally{}
	}
	s.tallies[k], s.shrunk = sum, t.Purpose == record.Confirm
	return own || t.Violation == nil
}

func (s *suspect) rank() int {
	if s.shown.Violation.isLeftover() {
		return 1
	}
	return 0
}

func (s *suspect) fresh() tally { return s.tallies[key(s.shown.Scenario)] }

// explains reports whether a trial has the suspect's violation, after faults of the same families among others.
func (s *suspect) explains(t Trial) bool {
	_, includes := match(s.shown.Scenario, t.Scenario, sameFamily)
	return t.Violation != nil && s.repeated && includes && t.Violation.symptom() == s.shown.Violation.symptom()
}

// triggers returns the scenarios that would only show the violation again, as a part of any other too. One that
// mostly misses or is contained is none, since it leaves room for other violations.
func (s *suspect) triggers() (all []record.Scenario) {
	if fresh := s.fresh(); !s.repeated || fresh.held > fresh.violated || s.shown.Contained {
		return nil
	}
	for _, other := range append([]record.Scenario{s.shown.Scenario}, s.alike...) {
		if faults, ok := match(s.shown.Scenario, other, sameFamily); ok {
			all = append(all, record.Scenario{Workload: s.shown.Workload, Faults: faults})
		}
	}
	return all
}

func sameFamily(a, b record.ScenarioFault) bool { return a.Family == b.Family }

func sameVariant(a, b record.ScenarioFault) bool { return name(a) == name(b) }

// match returns the rounds of a whole that stand for those of a part, in order. The whole must have the part's workload too.
func match(part, whole record.Scenario, same func(a, b record.ScenarioFault) bool) (found []record.ScenarioFault, ok bool) {
	wanted := rounds(part)
	for _, f := range rounds(whole) {
		if len(found) < len(wanted) && same(wanted[len(found)], f) {
			found = append(found, f)
		}
	}
	return found, len(found) == len(wanted) && among(part.Workload, whole.Workload)
}

// rounds has a fault for each injection.
func rounds(s record.Scenario) (all []record.ScenarioFault) {
	for _, f := range s.Faults {
		once := f
		once.Repeat, once.Every = 0, 0
		all = append(all, slices.Repeat([]record.ScenarioFault{once}, max(f.Repeat, 1))...)
	}
	return all
}

func among(some, all []record.Argument) bool {
	return !slices.ContainsFunc(some, func(a record.Argument) bool { return !slices.Contains(all, a) })
}

// next returns the scenario that follows the suspect up, unless that is over.
func (s *suspect) next(space Space, trials []Trial) (record.Scenario, bool) {
	again, fresh := bare(s.shown.Scenario), s.fresh()
	// The more often a known trigger has missed, the less one quiet run of a smaller one says.
	tries := 1
	if s.repeated {
		tries += min(2*s.misses, 4)
	}
	for _, smaller := range simpler(space, again) {
		switch sum := s.tallies[key(smaller)]; {
		// One fault that does it alone is a repetition too, and spares a run of the whole, which may take minutes.
		case !s.repeated && (len(smaller.Faults) != 1 || len(again.Faults) == 1):
		case sum.held >= tries || sum.void >= mostVoids:
		case len(smaller.Faults) == 0 && s.misses == 0 && restsWith(smaller.Workload, trials):
		case space.Allows(smaller):
			smaller.Purpose = record.Shrink
			return smaller, true
		}
	}
	if !s.repeated {
		again.Purpose = record.Repeat
		return again, fresh.held < mostRepeats && fresh.void < mostVoids
	}
	again.Purpose = record.Confirm
	return again, fresh.void < mostVoids && (fresh.judged() < fewestRuns || fresh.held > 0 && fresh.judged() < mostRuns || !s.shrunk)
}

// restsWith reports whether some run with a workload had no violation, so that the install needs a fault to go wrong.
func restsWith(workload []record.Argument, trials []Trial) bool {
	return slices.ContainsFunc(trials, func(t Trial) bool { return t.held() && slices.Equal(t.Workload, workload) })
}
