package hunt

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"vlab/internal/judge"
	"vlab/internal/record"
)

func TestFindsAndShrinks(t *testing.T) {
	for want, b := range map[string]bug{
		"no fault":          {"", "stuck", 1, false},
		"c":                 {"c", "stuck", 1, false},
		"e, then b":         {"eb", "stuck", 1, false},
		"a, then f, then c": {"afc", "stuck", 1, false},
		`d, then a, with traffic_policy = "Local"`: {"da", "stuck", 1, true},
	} {
		for seed := range uint64(3) {
			l := lab{kinds: "abcdef", bugs: []bug{b}}
			r := l.result(l.series(seed, 90))
			if r.Verdict != judge.Fails || len(r.Findings) != 1 {
				t.Fatalf("%s, seed %d: %s: %s: %+v", want, seed, r.Verdict, r.Reason, r.Findings)
			}
			if f := r.Findings[0]; f.Title != want || f.Reproduced < fewestRuns || f.Tries != f.Reproduced || f.Caveat != "" {
				t.Errorf("%s, seed %d: %+v", want, seed, f)
			}
		}
	}
}

func TestAFaultFlapsOnlyWhereThatIsNeeded(t *testing.T) {
	for trigger, want := range map[string]string{"bbbbb": "b 5 times", "b": "b"} {
		l := lab{kinds: "ab", bugs: []bug{{trigger, "stuck", 1, false}}}
		series := l.series(1, 40)
		series.Hunt.MaxFaults = 1
		if r := l.result(series); len(r.Findings) != 1 || r.Findings[0].Title != want {
			t.Errorf("got %+v, want %s", r.Findings, want)
		}
	}
}

func TestASoundLabHoldsWithinItsBudget(t *testing.T) {
	l := lab{kinds: "abcdefghijkl", voids: 0.2}
	r := l.result(l.series(1, 20))
	if r.Verdict != judge.Holds || r.Spent != 20*trialTime || r.Void == 0 || r.Scenarios+r.Void != 20 || len(r.Untried) > 0 {
		t.Errorf("got %+v", r)
	}
}

func TestEveryKindGetsAnEarlyTurn(t *testing.T) {
	for seed := range uint64(10) {
		l := lab{kinds: "abcdefghijklmnopqrstu"}
		if r := l.result(l.series(seed, 8)); len(r.Untried) > 0 {
			t.Errorf("seed %d: 8 scenarios of 3 faults have left out %v", seed, r.Untried)
		}
	}
}

func TestNeverHoldsWithoutLooking(t *testing.T) {
	sound := lab{kinds: "abcd"}
	for reason, change := range map[string]func(*lab, *record.Hunt){
		"only 0 of 10 scenarios were valid. The first void one: the host was busy": func(l *lab, _ *record.Hunt) { l.voids = 1 },
		"it was interrupted after 10 scenarios: apply again to go on":              func(_ *lab, h *record.Hunt) { h.Finished = false },
		"it ended after 10 of 11 scenarios: raise budget":                          func(_ *lab, h *record.Hunt) { h.Scenarios = 11 },
	} {
		l, series := sound, sound.series(1, 10)
		change(&l, series.Hunt)
		if r := l.result(series); r.Verdict != judge.Inconclusive || r.Reason != reason {
			t.Errorf("got %s: %s, want %s", r.Verdict, r.Reason, reason)
		}
	}
	if r := Judge([]Shard{{Series: sound.series(1, 10)}}); r.Verdict != judge.Inconclusive {
		t.Errorf("without a trial: %s", r.Verdict)
	}
}

func TestAVoidShardOrWorkloadIsNotOutvoted(t *testing.T) {
	sound, spoiled := lab{kinds: "abcd"}, lab{kinds: "abcd", voids: 1}
	a, b := sound.series(1, 20), spoiled.series(1, 5)
	b.Hunt.Shard, b.Hunt.Shards = 2, 2
	trials := sound.hunt(a)
	if r := Judge([]Shard{{a, trials}, {b, spoiled.hunt(b)}}); r.Verdict != judge.Inconclusive || !strings.HasPrefix(r.Reason, "in shard 2, only 0 of 5") {
		t.Errorf("got %s: %s", r.Verdict, r.Reason)
	}
	restless := Trial{Scenario: record.Scenario{Purpose: record.Explore, Workload: []record.Argument{{Name: "replicas", Value: "1"}}}, Void: "no rest", Stalled: true}
	if r := Judge([]Shard{{a, append(trials, restless, restless)}}); r.Reason != "no scenario with replicas = 1 could be played: no rest" {
		t.Errorf("got %s: %s", r.Verdict, r.Reason)
	}
}

func TestAStandbyThatWasNotTestedIsNotOutvoted(t *testing.T) {
	const why = "vlab could not test every standby"
	sound := lab{kinds: "abcd"}
	series := sound.series(1, 20)
	untested := trialOf(t, judge.Run{Record: &record.Run{Injections: []record.Injection{{}}, Findings: []record.Finding{{Kind: record.Untested, Text: why}}}}, nil)
	if r := Judge([]Shard{{series, append(sound.hunt(series), untested)}}); r.Verdict != judge.Inconclusive || !strings.HasSuffix(r.Reason, why) {
		t.Errorf("got %s: %s", r.Verdict, r.Reason)
	}
}

func TestShrinkingDoesNotSlipToALeftover(t *testing.T) {
	var seen int
	for seed := range uint64(10) {
		l := lab{kinds: "abcdef", bugs: []bug{{"ce", "stuck", 1, false}, {"c", string(record.LeftoverAddress), 1, false}}}
		r := l.result(l.series(seed, 25))
		if slices.ContainsFunc(r.Played, func(t Trial) bool { return t.Violation != nil && t.Violation.Kind == "stuck" }) {
			if seen++; !slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Kind == "stuck" }) {
				t.Errorf("seed %d: %+v", seed, r.Findings)
			}
		}
	}
	if seen == 0 {
		t.Error("no hunt met the graver bug")
	}
}

func TestTheLimitCountsOnlyJudgedScenarios(t *testing.T) {
	l := lab{kinds: "abcd", voids: 0.3, bugs: []bug{{"ab", "stuck", 1, false}}}
	series := l.series(1, 1000)
	series.Hunt.Scenarios = 12
	if r := l.result(series); r.Scenarios != 12 || r.Void == 0 || len(r.Findings) != 1 || r.Findings[0].Caveat != "" {
		t.Errorf("got %+v", r)
	}
}

func TestAFlakyBugGetsMoreRuns(t *testing.T) {
	var shrunk, violated, tries int
	const seeds = 20
	for seed := range uint64(seeds) {
		l := lab{kinds: "abcd", bugs: []bug{{"c", "stuck", 0.5, false}}}
		f := l.result(l.series(seed, 70)).Findings[0]
		if f.Faults == 1 {
			shrunk++
		}
		violated, tries = violated+f.Reproduced, tries+f.Tries
		if 2*f.Reproduced <= f.Tries && strings.Contains(f.HCL, "runs           = 3\n") {
			t.Errorf("seed %d: %d of %d runs violate, and the cell is\n%s", seed, f.Reproduced, f.Tries, f.HCL)
		}
	}
	if share := float64(violated) / float64(tries); shrunk < seeds*3/4 || share < 0.35 || share > 0.65 {
		t.Errorf("%d of %d hunts shrank it to its fault, and %d of %d fresh runs violate", shrunk, seeds, violated, tries)
	}
}

func TestAViolationThatNeverRecursIsReported(t *testing.T) {
	sound, broken := lab{kinds: "abcd"}, lab{kinds: "abcd", bugs: []bug{{"", "stuck", 1, false}}}
	series := sound.series(1, 10)
	r := Judge([]Shard{{series, sound.hunt(series, broken.hunt(broken.series(1, 1))...)}})
	if r.Verdict != judge.Fails || r.FollowUps != 3+mostRepeats || r.Scenarios != 4 {
		t.Fatalf("got %+v", r)
	}
	if f := r.Findings[0]; f.Reproduced != 0 || f.Tries != mostRepeats || f.Faults != 3 || !strings.Contains(f.Caveat, "did not happen again") {
		t.Errorf("got %+v", f)
	}
}

func TestLikeFindingsAreMergedAndShrunkOnce(t *testing.T) {
	// a and b are of one family.
	l := lab{kinds: "abcdef", bugs: []bug{{"a", "stuck", 1, false}, {"b", "stuck", 1, false}, {"ce", "leak", 1, false}}}
	series := l.series(1, 80)
	trials := l.hunt(series)
	r := Judge([]Shard{{series, trials}})
	if len(r.Findings) != 2 || len(r.Findings[0].Alike) == 0 || r.Findings[1].Title != "c, then e" {
		t.Fatalf("got %+v", r.Findings)
	}
	if n := len(suspectsOf(trials)); n != 2 {
		t.Errorf("%d violations were followed up", n)
	}
	// Each has two variants.
	if n := count(trials, func(t Trial) bool { return t.explores() && t.Violation != nil && t.Violation.Kind == "stuck" }); n > 5 {
		t.Errorf("%d scenarios have met a known violation", n)
	}
}

func TestAnAddressLeftByChanceAbsorbsNoOtherBug(t *testing.T) {
	for seed := range uint64(4) {
		l := lab{kinds: "abcd", bugs: []bug{{"ca", "not_competing", 1, false}, {"", string(record.LeftoverAddress), 0.3, false}}}
		r := l.result(l.series(seed, 120))
		i := slices.IndexFunc(r.Findings, func(f Finding) bool { return f.Kind == "not_competing" })
		if i < 0 || r.Findings[i].Title != "c, then a" || !strings.Contains(r.Findings[i].HCL, `expect "failed_standbys"`) {
			t.Errorf("seed %d: %+v", seed, r.Findings)
		}
	}
}

func TestResumesAtEveryPoint(t *testing.T) {
	l := lab{kinds: "abcd", voids: 0.1, bugs: []bug{{"b", "stuck", 0.7, false}}}
	const trials = 25
	whole := l.hunt(l.series(2, trials))
	if !slices.ContainsFunc(whole, func(t Trial) bool { return t.Purpose == record.Confirm }) {
		t.Fatal("the hunt does not go through every stage")
	}
	for n := 1; n < trials; n++ {
		part := l.hunt(l.series(2, n))
		if len(part) != n || !reflect.DeepEqual(l.hunt(l.series(2, trials), part...), whole) {
			t.Errorf("a budget for %d trials has %d, or the hunt goes on otherwise from there", n, len(part))
		}
	}
	if reflect.DeepEqual(l.hunt(l.series(3, trials))[0].Scenario, whole[0].Scenario) {
		t.Error("another seed starts with the same scenario")
	}
}

func TestAFindingSaysIfTheBudgetEndedFirst(t *testing.T) {
	l := lab{kinds: "abc", bugs: []bug{{"a", "stuck", 1, false}}}
	for trials, want := range map[int]string{1: "before it could repeat", 4: "before it had shrunk"} {
		if r := l.result(l.series(1, trials)); r.Verdict != judge.Fails || !strings.Contains(r.Findings[0].Caveat, want) {
			t.Errorf("after %d trials: %+v", trials, r)
		}
	}
}

func TestShardsAreDisjointAndMerge(t *testing.T) {
	l := lab{kinds: "abc", bugs: []bug{{"ab", "stuck", 1, false}}}
	var shards []Shard
	owners := map[string]int{}
	for n := 1; n <= 3; n++ {
		series := l.series(1, 40)
		series.Hunt.Shard, series.Hunt.Shards = n, 3
		shard := Shard{series, l.hunt(series)}
		for _, trial := range shard.Trials {
			if !trial.explores() {
				continue
			}
			if owner, ok := owners[key(trial.Scenario)]; ok && owner != n {
				t.Errorf("the shards %d and %d play %s", owner, n, Title(trial.Scenario))
			}
			owners[key(trial.Scenario)] = n
		}
		if shards = append(shards, shard); len(Judge([]Shard{shard}).Findings) != 1 {
			t.Fatalf("the shard %d does not find the bug", n)
		}
	}
	if r := Judge(shards); len(r.Findings) != 1 || r.Budget != 120*trialTime || r.Scenarios+r.FollowUps != 120 {
		t.Errorf("got %+v", r)
	}
}

func TestNewStatesLeadToADeepBug(t *testing.T) {
	found := map[bool]int{}
	const seeds = 20
	for _, blind := range []bool{false, true} {
		for seed := range uint64(seeds) {
			l := lab{kinds: "abcdefghijkl", bugs: []bug{{"kcg", "stuck", 1, false}}, blind: blind}
			found[blind] += min(len(l.result(l.series(seed, 100)).Findings), 1)
		}
	}
	if t.Logf("of %d hunts, %d find it with states and %d without", seeds, found[false], found[true]); found[false] < 2*max(found[true], 3) {
		t.Error("states do not double the finds")
	}
}

func TestFaultsThatContestAPartStayApart(t *testing.T) {
	const s = time.Second
	w := Workload{Variants: []Variant{
		{Kind: "unplug", Holds: []time.Duration{2 * s, 10 * s}, Moves: true, Takes: Link},
		{Kind: "stall", Holds: []time.Duration{10 * s}, Takes: API},
		{Kind: "patch", Holds: []time.Duration{10 * s}, Needs: API},
	}}
	fault := func(kind string, start record.Start, pause, hold time.Duration) record.ScenarioFault {
		return record.ScenarioFault{Kind: kind, Start: start, Pause: pause, Hold: hold}
	}
	unplug, stall := fault("unplug", "", 0, 10*s), fault("stall", "", 0, 10*s)
	for i, c := range []struct {
		faults []record.ScenarioFault
		ok     bool
	}{
		{[]record.ScenarioFault{unplug, fault("stall", record.During, s, 10*s)}, true},
		{[]record.ScenarioFault{unplug, fault("stall", record.During, 10*s, 10*s)}, false},
		{[]record.ScenarioFault{unplug, fault("unplug", record.During, s, 2*s)}, false},
		{[]record.ScenarioFault{unplug, fault("unplug", record.AtTakeover, 0, 2*s)}, true},
		{[]record.ScenarioFault{fault("unplug", "", 0, 2*s), fault("stall", record.AtTakeover, 0, 10*s)}, false},
		{[]record.ScenarioFault{stall, fault("patch", record.Afterwards, s, 10*s)}, false},
		{[]record.ScenarioFault{stall, fault("patch", record.Afterwards, clearance, 10*s)}, true},
		{[]record.ScenarioFault{stall, fault("patch", record.AtRecovery, 0, 10*s)}, false},
		{[]record.ScenarioFault{unplug, fault("stall", record.AtTakeover, 0, 10*s), fault("patch", record.AtRecovery, 0, 10*s)}, false},
		{[]record.ScenarioFault{stall, fault("unplug", record.Afterwards, clearance, 10*s), fault("patch", record.AtTakeover, 0, 10*s)}, true},
		{[]record.ScenarioFault{unplug, fault("patch", record.AtTakeover, 0, 10*s), fault("patch", record.Afterwards, 0, 10*s)}, false},
	} {
		if s, ok := w.scenario(c.faults); ok != c.ok {
			t.Errorf("case %d, %s: %t", i, Title(s), ok)
		}
	}
}

func TestCell(t *testing.T) {
	const s = time.Second
	h := lab{}.series(1, 1).Hunt
	h.Workload, h.Clients = "pre_stop = \"2s\"\n", "clients { count = 1 }\n"
	got := Cell(h, record.Scenario{Workload: []record.Argument{local}, Faults: []record.ScenarioFault{
		{Kind: "api_stall", Hold: 10 * s},
		{Kind: "process_kill", Args: []record.Argument{{Name: "signal", Value: `"TERM"`}}, Start: record.During, Pause: s, Hold: 2 * s, Repeat: 3, Every: 5 * s},
		{Kind: "link_down", Start: record.Afterwards, Pause: 3 * s, Hold: 10 * s},
		{Kind: "pod_delete", Start: record.AtTakeover, Pause: s, Hold: 4 * s},
	}}, NotRecovered, "lb_1", 3)
	const want = `cell "lb_1" {
  on             = kube_vip.lb
  runs           = 3
  warmups        = 0
  check_standbys = true

  workload {
    traffic_policy = "Local"
    pre_stop       = "2s"
  }
  clients { count = 1 }

  fault "api_stall" { hold = "10s" }
  fault "process_kill" {
    signal = "TERM"
    after  = "1s"
    hold   = "2s"
    repeat = 3
    every  = "5s"
  }
  fault "link_down" {
    after = "16s"
    hold  = "10s"
  }
  fault "pod_delete" {
    when  = "takeover"
    after = "1s"
    hold  = "4s"
  }

  expect "failed_standbys" { at_most = 0 }
}
`
	if got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestAnAddressThatEveryRunLeavesHidesNothing(t *testing.T) {
	l := lab{kinds: "abcd", bugs: []bug{{"ca", "not_competing", 1, false}, {"", string(record.LeftoverAddress), 1, false}}}
	for seed := range uint64(5) {
		found := map[string]int{}
		for _, f := range l.result(l.series(seed, 80)).Findings {
			found[f.Kind] = f.Faults
		}
		if faults, ok := found[string(record.LeftoverAddress)]; !ok || faults != 0 || found["not_competing"] != 2 {
			t.Errorf("seed %d: the findings have %v faults", seed, found)
		}
	}
}

func TestAScenarioThatEndsWithAnErrorIsNoPass(t *testing.T) {
	l := lab{kinds: "abcd"}
	series := l.series(1, 10)
	sound := l.hunt(series)
	failed := Trial{Scenario: sound[0].Scenario, Void: "no answer"}
	failed.Error = failed.Void
	mistaken := failed
	mistaken.Mistake = true
	for name, c := range map[string]struct {
		trials []Trial
		want   judge.Verdict
	}{
		"never played": {append([]Trial{failed}, sound[1:]...), judge.Inconclusive},
		"played again": {append([]Trial{failed}, sound...), judge.Holds},
		"a mistake":    {append([]Trial{mistaken}, sound[1:]...), judge.Holds},
	} {
		if r := Judge([]Shard{{series, c.trials}}); r.Verdict != c.want {
			t.Errorf("%s: %s: %s", name, r.Verdict, r.Reason)
		}
	}
}
