package hunt

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"vlab/internal/record"
	"vlab/schema"
)

// lab is a simulated load balancer. Its kinds of fault are single letters, and each two are of one family.
type lab struct {
	kinds string
	bugs  []bug
	// blind keeps its runs from reporting states, and voids is the share of its runs that bad luck spoils.
	blind bool
	voids float64
}

// bug shows after some kinds in their order, with a chance.
type bug struct {
	trigger, symptom string
	chance           float64
	needsLocal       bool
}

const trialTime = 30 * time.Second

var local = record.Argument{Name: "traffic_policy", Value: `"Local"`}

func (l lab) space() Space {
	var variants []Variant
	for i, kind := range strings.Split(l.kinds, "") {
		v := Variant{Kind: kind, Family: fmt.Sprint(i / 2), Holds: []time.Duration{2 * time.Second, 10 * time.Second}, Moves: i%2 == 0}
		other := v
		other.Name, other.Args = "hard", []record.Argument{{Name: "hard", Value: "true"}}
		variants = append(variants, v, other)
	}
	return Space{
		Workloads: []Workload{{Variants: variants}, {Args: []record.Argument{local}, Variants: variants}},
		Allows:    func(record.Scenario) bool { return true },
	}
}

func (l lab) series(seed uint64, trials int) *record.Series {
	return &record.Series{Address: schema.Addr{Type: "hunt", Name: "lb"}, Hunt: &record.Hunt{
		Seed: seed, MaxFaults: 3, Kinds: strings.Split(l.kinds, ""), Shard: 1, Shards: 1, Budget: time.Duration(trials) * trialTime, Finished: true,
		On: schema.Addr{Type: "kube_vip", Name: "lb"},
	}}
}

func kindsOf(s record.Scenario) (kinds string) {
	for _, f := range s.Faults {
		kinds += f.Kind
	}
	return kinds
}

// play has each step towards a bug reach a state of its own.
func (l lab) play(s record.Scenario, random *rand.Rand) Trial {
	t := Trial{Scenario: s}
	if t.Took = trialTime; random.Float64() < l.voids {
		t.Void, t.Unlucky = "the host was busy", true
		return t
	}
	t.States = strings.Split(kindsOf(s), "")
	for _, b := range l.bugs {
		steps := 0
		for _, f := range s.Faults {
			for range max(f.Repeat, 1) {
				if strings.HasPrefix(b.trigger[steps:], f.Kind) {
					steps++
					t.States = append(t.States, b.trigger[:steps])
				}
			}
		}
		if steps == len(b.trigger) && (!b.needsLocal || slices.Contains(s.Workload, local)) && random.Float64() < b.chance && t.Violation == nil {
			t.Violation = &Violation{Kind: b.symptom, Text: "it broke"}
			t.Contained = b.trigger == "" && t.Violation.isLeftover()
		}
	}
	if t.States = slices.Compact(slices.Sorted(slices.Values(t.States))); l.blind {
		t.States = nil
	}
	return t
}

// hunt goes on from some trials. Chance depends only on the seed and on the trial's number.
func (l lab) hunt(series *record.Series, trials ...Trial) []Trial {
	h, space := series.Hunt, l.space()
	for trials = slices.Clone(trials); ; {
		next, ok := Next(h, space, trials)
		if !ok {
			return trials
		}
		trials = append(trials, l.play(next, rand.New(rand.NewPCG(h.Seed, uint64(len(trials))))))
	}
}

func (l lab) result(series *record.Series) Result { return Judge([]Shard{{series, l.hunt(series)}}) }
