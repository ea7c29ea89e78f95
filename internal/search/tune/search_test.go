package tune

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"vlab/internal/judge"
	"vlab/internal/record"
	"vlab/internal/stats"
)

// timers is like kube-vip's outage, for some leases and ARP intervals.
func timers(picks []int) float64 { return 8.4 + float64(picks[0]) + []float64{0, 0.25, 1.25}[picks[1]] }

func pick(t *testing.T, c *Candidate, key string) int {
	t.Helper()
	n, err := strconv.Atoi(c.Settings[key])
	if err != nil {
		t.Fatal(err)
	}
	return n
}

// Equal candidates are the worst case: whichever wins has been lucky.
func TestOnlyFreshRunsKeepTheInterval(t *testing.T) {
	const searches, truth = 1000, 10.0
	var freshCovers, choosingCovers, freshBelow, choosingBelow float64
	count := func(sum *float64, happened bool) {
		if happened {
			*sum += 1.0 / searches
		}
	}
	for seed := range uint64(searches) {
		w := world{seed: seed, outage: around(func([]int) float64 { return truth }), changes: steady}
		r := w.result(question(time.Hour, nil, nil, 2, 2, 2, 2))
		count(&freshCovers, r.Best.Measured.Interval.Contains(truth))
		count(&freshBelow, r.Best.Measured.Median < truth)

		// The alternative tops the race's runs up to as many as a confirmation has.
		choosing, _ := r.Best.Trials[0].Cell.Sample("outage")
		count(&choosingBelow, stats.Median(choosing) < truth)
		for more := rand.New(rand.NewPCG(seed, math.MaxUint64)); len(choosing) < stats.FewestForMedian; {
			choosing = append(choosing, w.outage(nil, more))
		}
		interval, _ := stats.MedianInterval(choosing)
		count(&choosingCovers, interval.Contains(truth))
	}
	t.Logf("fresh runs cover %.3f and flatter %.3f; the race's cover %.3f and flatter %.3f", freshCovers, freshBelow, choosingCovers, choosingBelow)
	if freshCovers < stats.Confidence || math.Abs(freshBelow-0.5) > 0.05 {
		t.Error("the winner's figure is biased")
	}
	if choosingCovers >= stats.Confidence || choosingBelow < 0.8 {
		t.Error("the race does not flatter its winner, so this simulation shows nothing")
	}
}

func TestTrueModelsNeedFewRuns(t *testing.T) {
	const searches = 300
	var best, tried int
	var spent time.Duration
	for seed := range uint64(searches) {
		r := world{seed: seed, outage: around(timers), changes: steady}.result(question(15*time.Minute, timers, nil, 14, 3))
		if tried, spent = tried+r.Tried, spent+r.Spent; r.Best.Title == "a=0 b=0" {
			best++
		}
	}
	t.Logf("the best won %d of %d, after %.1f candidates and %s", best, searches, float64(tried)/searches, spent/searches)
	if best < searches*99/100 || tried > 3*searches || tried < searches*5/4 {
		t.Error("it should mostly try the runner-up, seldom more, and almost never prefer it")
	}
}

func TestRunsOverruleWrongModels(t *testing.T) {
	for name, test := range map[string]struct {
		truth     func([]int) float64
		want      string
		mostTried int
	}{
		"the favourite is slow": {func(p []int) float64 {
			if p[0]+p[1] == 0 {
				return 20
			}
			return timers(p)
		}, "a=0 b=1", 8},
		"all are slower alike": {func(p []int) float64 { return timers(p) + 30 }, "a=0 b=0", 10},
	} {
		exact := func(picks []int, r *rand.Rand) float64 { return test.truth(picks) + 0.02*r.NormFloat64() }
		if r := (world{outage: exact, changes: steady}).result(question(time.Hour, timers, nil, 14, 3)); r.Best.Title != test.want || r.Tried > test.mostTried {
			t.Errorf("%s: %s won after %d candidates", name, r.Best.Title, r.Tried)
		}
	}
}

func TestWithoutModelsItClimbsToTheConstraint(t *testing.T) {
	for seed := range uint64(20) {
		w := world{
			seed: seed,
			outage: func(p []int, r *rand.Rand) float64 {
				return float64(2+p[0]) + math.Abs(float64(p[1]-6)) + 0.1*r.NormFloat64()
			},
			changes: func(p []int, _ *rand.Rand) float64 {
				return float64(max(4-p[0], 0))
			},
		}
		r := w.result(question(2*time.Hour, nil, always, 12, 10))
		if r.Best.Title != "a=4 b=6" || r.Tried > 30 || !strings.Contains(r.Reason, "neighbours") {
			t.Errorf("seed %d: %s won after %d of 120 candidates: %s", seed, r.Best.Title, r.Tried, r.Reason)
		}
	}
}

func TestALuckyPassIsRarelyConfirmed(t *testing.T) {
	const searches = 300
	flaky := func(p []int) bool { return p[0] == 0 }
	var fooled, caughtLate int
	for seed := range uint64(searches) {
		w := world{seed: seed, outage: around(timers), changes: func(p []int, r *rand.Rand) float64 {
			if flaky(p) && r.Float64() < 0.2 {
				return 1
			}
			return 0
		}}
		r := w.result(question(time.Hour, timers, flaky, 4, 1))
		if pick(t, r.Best, "a") == 0 {
			fooled++
			if !strings.Contains(r.Evidence[1], "14 fresh runs") || !strings.Contains(r.Evidence[1], "up to 20%") {
				t.Fatalf("it claims too much: %s", r.Evidence[1])
			}
		}
		if slices.ContainsFunc(r.Candidates, func(c Candidate) bool { return c.Fate == Broken && strings.Contains(c.Reason, "in the confirmation") }) {
			caughtLate++
		}
	}
	if fooled > searches/20 || caughtLate < searches/4 {
		t.Errorf("of %d searches, %d were fooled, and %d dropped a winner and confirmed the next", searches, fooled, caughtLate)
	}
}

func TestBudgetsHold(t *testing.T) {
	outcomes := map[Outcome]int{}
	for seed := range uint64(200) {
		budget := time.Duration(1+seed%25) * time.Minute
		w := world{seed: seed, outage: around(timers), changes: steady, slowness: float64(seed%4) / 10}
		q := question(budget, nil, nil, 14, 3)
		trials, _ := w.play(q, nil, endless)
		r := Judge(&record.Series{Tune: q}, trials)
		if outcomes[r.Outcome]++; r.Spent > budget || budget >= 8*time.Minute && r.Outcome != Found {
			t.Errorf("with %s it spent %s: %s", budget, r.Spent, r.Reason)
		}
		q.Budget = 2 * time.Hour
		trials, _ = w.play(q, trials, endless)
		if r = Judge(&record.Series{Tune: q}, trials); r.Outcome != Found || strings.Contains(r.Reason, "budget") {
			t.Errorf("after %s, a larger budget gave: %s", budget, r.Reason)
		}
	}
	if outcomes[OutOfBudget] == 0 || len(outcomes) != 2 {
		t.Errorf("the outcomes are %v", outcomes)
	}
}

func TestAResumeTakesTheSameCourse(t *testing.T) {
	bold := func(p []int) bool { return p[0] < 2 }
	for seed := range uint64(4) {
		w := world{seed: seed, outage: around(timers), changes: func(p []int, r *rand.Rand) float64 {
			return math.Floor(r.Float64() + 0.2*float64(max(2-p[0], 0)))
		}}
		ask := func() *record.Tune { return question(20*time.Minute, timers, bold, 5, 3) }
		_, whole := w.play(ask(), nil, endless)
		for kill := range whole {
			q := ask()
			trials, before := w.play(q, nil, kill)
			stored, err := json.Marshal(q)
			if q = new(record.Tune); err != nil || json.Unmarshal(stored, q) != nil || Check(q, trials) != nil {
				t.Fatalf("the question does not survive its file: %s", stored)
			}
			if r := Judge(&record.Series{Tune: q}, trials); r.Outcome != Interrupted && !strings.Contains(r.Reason, "interrupted") {
				t.Fatalf("after %d of %d runs: %s", kill, len(whole), r.Reason)
			}
			if _, after := w.play(q, trials, endless); !slices.Equal(append(before, after...), whole) {
				t.Fatalf("seed %d: a kill after %d runs changes the course", seed, kill)
			}
		}
	}
}

func TestEndsWithoutAWinner(t *testing.T) {
	breaks := func([]int, *rand.Rand) float64 { return 1 }
	first := func(p []int) bool { return p[0] == 0 }
	for name, test := range map[string]struct {
		world
		budget  time.Duration
		outcome Outcome
		verdict judge.Verdict
	}{
		"all break":             {world{changes: breaks}, time.Hour, NoneMeets, judge.Measured},
		"one is down":           {world{changes: breaks, down: first}, time.Hour, NoVerdict, judge.Inconclusive},
		"the budget ends first": {world{changes: breaks}, time.Minute, OutOfBudget, judge.Inconclusive},
		"one has void runs":     {world{changes: breaks, void: first}, time.Hour, NoVerdict, judge.Inconclusive},
		"all are down":          {world{changes: steady, down: always}, time.Hour, NoVerdict, judge.Inconclusive},
	} {
		test.outage = around(timers)
		r := test.result(question(test.budget, timers, always, 3, 3))
		if r.Outcome != test.outcome || r.Verdict != test.verdict || r.Best != nil || (r.Closest != nil) != (r.Outcome == NoneMeets) {
			t.Errorf("%s: %s, %s: %s", name, r.Outcome, r.Verdict, r.Reason)
		}
		for _, c := range r.Candidates {
			if c.Fate == Broken && (len(c.Trials) != 1 || c.Trials[0].Cell.Judged() != 1) {
				t.Errorf("%s: %s had more runs than the one that it broke", name, c.Title)
			}
		}
	}
}

func TestADownInstallIsALoser(t *testing.T) {
	w := world{outage: func(p []int, _ *rand.Rand) float64 { return timers(p) }, changes: steady, down: func(p []int) bool { return p[0] == 0 }}
	if r := w.result(question(time.Hour, timers, nil, 3, 1)); r.Best.Title != "a=1 b=0" || r.Candidates[r.Tried-1].Fate != Down ||
		!strings.Contains(r.Reason, "1 candidate could not be measured") {
		t.Errorf("got %+v", r.Candidates)
	}
}

func TestCheckRefusesStrayIndexes(t *testing.T) {
	q := question(time.Hour, nil, nil, 2)
	if Check(q, []judge.Cell{{Series: &record.Series{Candidate: &record.Candidate{Option: 2}}}}) == nil {
		t.Error("a trial of a third option passed")
	}
	if q.Options[0].Picks[0] = 2; Check(q, nil) == nil {
		t.Error("an option with a third value passed")
	}
}
