package judge

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"vlab/internal/record"
	"vlab/schema"
)

func on(environment string, runs []Run) []Run {
	for i := range runs {
		runs[i].Environment = environment
	}
	return runs
}

// apart is two environments of which the second is always the slower.
func apart() []Run { return append(on("a", outages(1, 2, 3, 4)), on("b", outages(5, 6, 7, 8))...) }

func TestExpectMedian(t *testing.T) {
	type expect = record.Expectation
	atMost := expect{AtMost: new(10.0)}
	for name, test := range map[string]struct {
		expect  expect
		runs    []Run
		want    Verdict
		reason  string
		tryRuns int
	}{
		"up to the bound":       {atMost, outages(5, 6, 7, 8, 9, 10), Holds, "the median of 7.5s (95%: 5s to 10s) is at most 10s", 0},
		"an outlier among nine": {atMost, outages(1, 2, 3, 4, 5, 6, 7, 8, 99), Holds, "(95%: 2s to 8s)", 0},
		"wholly above":          {atMost, outages(11, 12, 13, 14, 15, 16), Fails, "expected a median at most 10s, but it is 13.5s (95%: 11s to 16s)", 0},
		"wholly below":          {expect{AtLeast: new(10.0)}, outages(1, 2, 3, 4, 5, 9.999), Fails, "at least 10s", 0},
		"from the bound up":     {atMost, outages(10, 12, 13, 14, 15, 16), Inconclusive, "may or may not be at most 10s: try 9 runs", 9},
		"twice as wide as fits": {atMost, outages(6, 7, 8, 8, 9, 12), Inconclusive, "try 24 runs", 24},
		"on the bound":          {atMost, outages(8, 9, 10, 10, 11, 12), Inconclusive, "try 60 runs", 60},
		"over both bounds":      {expect{AtLeast: new(7.0), AtMost: new(9.0)}, outages(5, 7, 8, 8, 9, 10), Inconclusive, "try 54 runs", 54},
		"five runs":             {atMost, outages(1, 1, 1, 1, 1), Inconclusive, "a median of 5 runs has no 95% interval: try 6 runs", 6},
		"in the band":           {expect{AsPredicted: true}, outages(4, 4.5, 4.5, 5, 5, 5.4), Holds, "within the predicted 4.1s to 5.3s", 0},
		"beside the band":       {expect{AsPredicted: true}, outages(5.5, 6, 6, 6, 6, 6), Fails, "within the predicted", 0},
		"one never came":        {atMost, outages(1, 2, 3, 4, 5, never), Inconclusive, "(95%: 1s to never)", 12},
		"none came":             {expect{AtLeast: new(1.0)}, outages(never, never, never, never, never, never), Fails, "6 of 6 runs have no value", 0},
		"environments disagree": {atMost, apart(), Inconclusive, "its environments disagree", 0},
	} {
		t.Run(name, func(t *testing.T) {
			test.expect.Metric, test.expect.OfMedian = "outage", true
			series := &record.Series{Expectations: []expect{test.expect}, Predictions: map[string]record.Band{"outage": {Low: 4.1, High: 5.3}}}
			if e := Judge(series, test.runs).Expectations[0]; e.Verdict != test.want || !strings.Contains(e.Reason, test.reason) || e.TryRuns != test.tryRuns {
				t.Errorf("got %+v", e)
			}
		})
	}
}

func against(base, runs []Run, e record.Expectation, worseBy float64) Expectation {
	e.Metric, e.Baseline = "outage", &record.Baseline{Address: schema.Addr{Type: "cell", Name: "old"}, Series: "1d", WorseBy: worseBy}
	return Judge(&record.Series{Expectations: []record.Expectation{e}}, runs, Cell{Series: &record.Series{ID: "1d"}, Runs: base}).Expectations[0]
}

func TestExpectBaseline(t *testing.T) {
	base := outages(1, 2, 3, 4)
	for name, test := range map[string]struct {
		base, runs []Run
		worseBy    float64
		want       Verdict
		reason     string
	}{
		"better":               {outages(5, 6, 7, 8), base, 0, Holds, "it is no worse than cell.old: the difference is -4s (95%: -7s to -1s)"},
		"worse":                {base, outages(5, 6, 7, 8), 0, Fails, "expected no worse than cell.old, but the difference is +4s (95%: +1s to +7s)"},
		"worse, within reason": {base, outages(5, 6, 7, 8), 7, Holds, "at most 7s worse than cell.old"},
		"from the margin up":   {base, outages(5, 6, 7, 8), 1, Inconclusive, "try 6 runs in both"},
		"alike, with a margin": {base, base, 1.5, Inconclusive, "try 16 runs in both"},
		"alike, without one":   {base, base, 0, Inconclusive, "set worse_by"},
		"always the same":      {outages(0, 0, 0, 0), outages(0, 0, 0, 0), 0, Holds, "(95%: 0s to 0s)"},
		"too few":              {outages(1, 2, 3), outages(50, 60, 70), 0, Inconclusive, "3 runs against the 3 of cell.old have no 95% interval: try 4 runs in both"},
		"it never recovers":    {base, outages(never, never, never, never), 99, Fails, "4 of 4 runs have no value"},
		"it once does not":     {base, outages(1, 1, 1, never), 99, Inconclusive, "to never"},
		"the baseline did not": {outages(5, 6, 7, never), base, 0, Inconclusive, "cell.old has no value in 1 of 4 runs"},
		"its own disagree":     {base, apart(), 99, Inconclusive, "its environments disagree"},
		"the baseline's do":    {apart(), base, 99, Inconclusive, "the environments of cell.old disagree"},
	} {
		t.Run(name, func(t *testing.T) {
			if e := against(test.base, test.runs, record.Expectation{}, test.worseBy); e.Verdict != test.want || !strings.Contains(e.Reason, test.reason) {
				t.Errorf("got %+v", e)
			}
		})
	}
}

func TestABoundBesideABaseline(t *testing.T) {
	for atMost, want := range map[float64]Verdict{3: Fails, 4: Holds} {
		if e := against(outages(5, 6, 7, 8), outages(1, 2, 3, 4), record.Expectation{AtMost: &atMost}, 0); e.Verdict != want {
			t.Errorf("at most %v: %+v", atMost, e)
		}
	}
	if e := against(outages(1, 2, 3, 4), outages(5, 6, 7, 8), record.Expectation{AtMost: new(9.0)}, 0); e.Verdict != Fails {
		t.Errorf("within the bound, and worse: %+v", e)
	}
}

func TestADisagreementLeavesEveryRunToBeJudged(t *testing.T) {
	cell := Judge(&record.Series{Expectations: []record.Expectation{{Metric: "outage", AtMost: new(8.0)}}}, apart())
	want := []Disagreement{{"outage", "a", "outage has a median of 2.5s on a, and of 6.5s on b"}}
	if cell.Verdict != Holds || !slices.Equal(cell.Disagreements, want) {
		t.Errorf("got %s and %+v", cell.Verdict, cell.Disagreements)
	}
}

func draw(n int, value func() float64) []Run {
	values := make([]float64, n)
	for i := range values {
		values[i] = math.Round(value()*1000) / 1000
	}
	return outages(values...)
}

// share returns in how many of its trials something happens.
func share(t *testing.T, what string, happens func() bool) float64 {
	t.Helper()
	const trials = 2000
	n := 0
	for range trials {
		if happens() {
			n++
		}
	}
	t.Logf("%s: %.1f%%", what, 100*float64(n)/trials)
	return float64(n) / trials
}

// takeovers draws as the timers 5/3/1 do: the age of the last renewal, and two polls.
func takeovers(r *rand.Rand, shift float64) func() float64 {
	return func() float64 { return 5 + shift - r.Float64() + 1.6*r.Float64() + 1.6*r.Float64() }
}

func TestSimulatedBaselines(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 5))
	gives := func(want Verdict, n int, base, other func() float64, worseBy float64) func() bool {
		return func() bool {
			return against(draw(n, base), draw(n, other), record.Expectation{}, worseBy).Verdict == want
		}
	}
	for _, population := range []struct {
		name  string
		value func() float64
	}{
		{"takeovers", takeovers(r, 0)},
		{"skewed", func() float64 { return math.Exp(r.NormFloat64()) }},
		{"two humps", func() float64 { return r.Float64() + float64(10*r.IntN(2)) }},
		{"counts", func() float64 { return float64(r.IntN(4)) }},
	} {
		for _, n := range []int{4, 6, 12} {
			if share(t, "equal "+population.name+" fail", gives(Fails, n, population.value, population.value, 0)) > 0.05 {
				t.Errorf("%s, %d runs: equal cells fail too often", population.name, n)
			}
		}
	}
	if share(t, "2s more fail", gives(Fails, 6, takeovers(r, 0), takeovers(r, 2), 0)) < 0.9 {
		t.Error("six runs seldom find 2s")
	}
	if share(t, "equal cells hold within 2s", gives(Holds, 6, takeovers(r, 0), takeovers(r, 0), 2)) < 0.9 {
		t.Error("six runs seldom show that equal cells are within 2s")
	}
	if share(t, "2.01s more hold within 2s", gives(Holds, 6, takeovers(r, 0), takeovers(r, 2.01), 2)) > 0.05 {
		t.Error("a cell beyond its margin holds too often")
	}
}

func TestSimulatedEnvironments(t *testing.T) {
	r := rand.New(rand.NewPCG(6, 6))
	disagree := func(n int, shifts ...float64) func() bool {
		return func() bool {
			var runs []Run
			for i, shift := range shifts {
				for _, run := range on(string(rune('a'+i)), draw(n, takeovers(r, shift))) {
					// Metrics that are independent of each other give chance the most tries.
					for _, name := range []string{"takeover", "arp_move", "double_claim", "failures"} {
						run.Metrics[name] = Value{Number: r.Float64()}
					}
					runs = append(runs, run)
				}
			}
			return len(Judge(&record.Series{}, runs).Disagreements) > 0
		}
	}
	if share(t, "two equal ones", disagree(6, 0, 0)) > 0.05 || share(t, "four equal ones", disagree(4, 0, 0, 0, 0)) > 0.05 {
		t.Error("equal environments disagree too often")
	}
	if share(t, "one of two is 3s slower", disagree(6, 0, 3)) < 0.9 {
		t.Error("a slow environment goes unnoticed")
	}
}
