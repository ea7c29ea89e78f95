package hunt

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"vlab/internal/record"
)

// explorer chooses one new scenario. It draws a few, at random or by changing one that reached rare states, and takes
// the one with the most that has not been tried.
type explorer struct {
	hunt   *record.Hunt
	space  Space
	random *rand.Rand
	// tried counts the judged trials that had each feature. Two void ones count as one.
	tried map[feature]float64
	// reached has, for each state, the scenarios with faults that got there and came back.
	reached map[string][]record.Scenario
	// known has the triggers of the violations so far.
	known []record.Scenario
}

// feature is something about a scenario that is worth trying once, and how much.
type feature struct {
	name  string
	worth float64
}

func kindFeature(kind string) feature { return feature{"kind " + kind, 10} }

func featuresOf(s record.Scenario) (all []feature) {
	add := func(f feature) {
		if !slices.Contains(all, f) {
			all = append(all, f)
		}
	}
	add(feature{key(s), 2})
	var kinds []string
	for i, f := range s.Faults {
		kinds = append(kinds, f.Kind)
		add(kindFeature(f.Kind))
		add(feature{"variant " + name(f), 3})
		add(feature{fmt.Sprint(name(f), f.Hold), 1})
		add(feature{fmt.Sprint(name(f), " times ", f.Repeat), 1})
		add(feature{fmt.Sprint(name(f), s.Workload), 1})
		// A later fault may mend what this one broke, as a restart does.
		add(feature{fmt.Sprint(name(f), i == len(s.Faults)-1), 1})
		for _, earlier := range s.Faults[:i] {
			add(feature{fmt.Sprint(earlier.Family, " then ", f.Family, f.Start == record.Afterwards), 1})
			add(feature{name(earlier) + " then " + name(f), 0.5})
		}
	}
	return append(all, feature{fmt.Sprint(kinds), 5})
}

func newExplorer(h *record.Hunt, space Space, trials []Trial, suspects []*suspect) *explorer {
	e := &explorer{hunt: h, space: space, tried: map[feature]float64{}, reached: map[string][]record.Scenario{}}
	// Bad luck must not change what comes next.
	turn := count(trials, func(t Trial) bool { return t.explores() && !t.Unlucky })
	e.random = rand.New(rand.NewPCG(h.Seed, uint64(h.Shard)<<32|uint64(turn)))
	for _, t := range trials {
		for _, f := range featuresOf(t.Scenario) {
			switch {
			case !t.explores():
			case t.Void == "":
				e.tried[f]++
			default:
				e.tried[f] += 0.5
			}
		}
		for _, state := range t.States {
			if (t.held() || t.Contained) && len(t.Faults) > 0 {
				e.reached[state] = append(e.reached[state], t.Scenario)
			}
		}
	}
	for _, s := range suspects {
		e.known = append(e.known, s.triggers()...)
	}
	return e
}

// choose finds none if the known violations are in every scenario of this shard.
func (e *explorer) choose() (record.Scenario, bool) {
	opening := slices.ContainsFunc(e.hunt.Kinds, e.awaitsTurn)
	if !opening && len(e.reached) > 0 && e.random.IntN(3) > 0 {
		state := pick(e.random, slices.Sorted(maps.Keys(e.reached)), func(state string) float64 { return math.Pow(float64(len(e.reached[state])), -2) })
		if s, ok := e.best(func() (record.Scenario, bool) { return e.mutate(e.reached[state]) }); ok {
			return s, true
		}
	}
	size := e.hunt.MaxFaults
	if !opening { // the larger of two, since a long scenario also tries its parts
		size = 1 + max(e.random.IntN(size), e.random.IntN(size))
	}
	for i := range e.hunt.MaxFaults {
		n := 1 + (size-1-i+e.hunt.MaxFaults)%e.hunt.MaxFaults
		if s, ok := e.best(func() (record.Scenario, bool) { return e.draw(n) }); ok {
			return s, true
		}
	}
	return record.Scenario{}, false
}

// awaitsTurn reports whether a kind has been in no scenario, and some workload has it outside the known triggers.
func (e *explorer) awaitsTurn(kind string) bool {
	return e.tried[kindFeature(kind)] < 1 && slices.ContainsFunc(e.space.Workloads, func(w Workload) bool {
		return slices.ContainsFunc(w.Variants, func(v Variant) bool {
			return v.Kind == kind && !e.isKnown(record.Scenario{Workload: w.Args, Faults: []record.ScenarioFault{v.fault(0)}})
		})
	})
}

// best returns the most promising of a few draws.
func (e *explorer) best(draw func() (record.Scenario, bool)) (record.Scenario, bool) {
	const wanted, mostDraws = 12, 300
	type candidate struct {
		record.Scenario
		promise float64
	}
	var all []candidate
	for n := 0; len(all) < wanted && n < mostDraws*e.hunt.Shards; n++ {
		if s, ok := draw(); ok && e.owns(s) && !e.isKnown(s) {
			all = append(all, candidate{s, e.promise(s)})
		}
	}
	slices.SortStableFunc(all, func(a, b candidate) int { return cmp.Compare(b.promise, a.promise) })
	for _, c := range all {
		if e.space.Allows(c.Scenario) {
			return c.Scenario, true
		}
	}
	return record.Scenario{}, false
}

// owns deals each scenario to one shard.
func (e *explorer) owns(s record.Scenario) bool {
	sum := fnv.New64a()
	sum.Write([]byte(key(s)))
	return int(sum.Sum64()>>16%uint64(e.hunt.Shards)) == e.hunt.Shard-1
}

func (e *explorer) isKnown(s record.Scenario) bool {
	return slices.ContainsFunc(e.known, func(trigger record.Scenario) bool {
		_, includes := match(trigger, s, sameVariant)
		return includes
	})
}

// promise is how much of a scenario is new, for each second that it takes.
func (e *explorer) promise(s record.Scenario) (worth float64) {
	const overhead = 30 * time.Second // a fresh install, rest, the heal and the checks
	for _, f := range featuresOf(s) {
		worth += f.worth * math.Pow(1+e.tried[f], -2)
	}
	takes := overhead
	for _, f := range s.Faults {
		if takes += f.Pause; f.Start != record.During {
			takes += lasts(f)
		}
	}
	return worth / takes.Seconds()
}

// pick returns one of some, with a chance in proportion to its weight.
func pick[T any](random *rand.Rand, all []T, weight func(T) float64) (chosen T) {
	var sum float64
	for _, one := range all {
		w := weight(one)
		if sum += w; random.Float64()*sum <= w {
			chosen = one
		}
	}
	return chosen
}

func oneOf[T any](random *rand.Rand, all ...T) T { return all[random.IntN(len(all))] }
