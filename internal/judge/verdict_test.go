package judge

import (
	"math"
	"slices"
	"testing"

	"vlab/internal/record"
)

// never stands for the outage of a run that did not recover.
const never = -1

// outages returns a judged run for each.
func outages(values ...float64) (runs []Run) {
	for _, x := range values {
		run := Run{Metrics: map[string]Value{"outage": {Number: x}}}
		if x == never {
			run.Unrecovered, run.Metrics["outage"] = "not recovered after 40 s", Value{Missing: "not recovered after 40 s"}
		}
		runs = append(runs, run)
	}
	return runs
}

func warmup(x float64) []Run {
	runs := outages(x)
	runs[0].Warmup = true
	return runs
}

func void() []Run {
	return []Run{{Void: "the fault did not take", Metrics: map[string]Value{"outage": {Missing: "the run is void"}}}}
}

func TestVerdict(t *testing.T) {
	type expects = []record.Expectation
	atMost := expects{{Metric: "outage", AtMost: new(5.0)}}
	predicted := expects{{Metric: "outage", AsPredicted: true}}
	for name, test := range map[string]struct {
		expects expects
		runs    []Run
		want    Verdict
		// reason is the cell's, and expectation the first expectation's.
		reason, expectation string
	}{
		"nothing expected":     {nil, outages(1, 99), Measured, "", ""},
		"at the bound":         {atMost, outages(1, 5), Holds, "", "every run is at most 5s"},
		"a millisecond over":   {atMost, outages(1, 5.001), Fails, "", "expected at most 5s, but run 2 has 5.001s"},
		"several over":         {atMost, outages(1, 6, 7), Fails, "", "expected at most 5s, but run 2 has 6s (2 of 3 runs miss it)"},
		"under the least":      {expects{{Metric: "outage", AtLeast: new(2.0)}}, outages(1, 3), Fails, "", "expected at least 2s, but run 1 has 1s"},
		"within the tolerance": {predicted, outages(4, 5.4), Holds, "", "every run is within the predicted 4.1s to 5.3s"},
		"over the tolerance":   {predicted, outages(4, 5.401), Fails, "", "expected within the predicted 4.1s to 5.3s, but run 2 has 5.401s"},
		"under the tolerance":  {predicted, outages(3.999, 5), Fails, "", "expected within the predicted 4.1s to 5.3s, but run 1 has 3.999s"},
		"a bound has no tolerance": {
			expects{{Metric: "outage", AsPredicted: true, AtMost: new(5.0)}}, outages(4.5, 5.05), Fails, "",
			"expected within the predicted 4.1s to 5.3s and at most 5s, but run 2 has 5.05s",
		},
		"a warm-up is not judged": {atMost, append(warmup(9), outages(1, 2)...), Holds, "", "every run is at most 5s"},
		"a void run is repeated":  {atMost, append(void(), outages(1, 2)...), Holds, "", "every run is at most 5s"},
		"too few":                 {atMost, slices.Concat(warmup(1), void(), outages(1)), Inconclusive, "only 1 of 2 runs are valid", "only 1 of 2 runs are valid"},
		"none":                    {nil, nil, Inconclusive, "only 0 of 2 runs are valid", ""},
		"too few, but one fails":  {atMost, outages(9), Fails, "only 1 of 2 runs are valid", "expected at most 5s, but run 1 has 9s"},
		"not recovered":           {nil, outages(1, never), Fails, "run 2: not recovered after 40 s", ""},
		"not recovered, expected": {atMost, outages(1, never), Fails, "run 2: not recovered after 40 s", "expected at most 5s, but in run 2: not recovered after 40 s"},
		"not recovered, warm-up":  {atMost, warmup(never), Fails, "run 1: not recovered after 40 s", "only 0 of 2 runs are valid"},
		"a lacking metric is not zero": {
			expects{{Metric: "takeover", AtMost: new(5.0)}}, outages(1, 2), Fails, "",
			"expected at most 5s, but in run 1: it was not measured (2 of 2 runs miss it)",
		},
		"a later version's metric": {expects{{Metric: "jitter", AtMost: new(5.0)}}, outages(1, 2), Inconclusive, "", "this version of vlab cannot judge it"},
		"the worst expectation":    {append(expects{{Metric: "outage", AtMost: new(1.0)}}, atMost...), outages(1, 2), Fails, "", "expected at most 1s, but run 2 has 2s"},
	} {
		t.Run(name, func(t *testing.T) {
			cell := Judge(&record.Series{Runs: 2, Expectations: test.expects, Predictions: map[string]record.Band{"outage": {Low: 4.1, High: 5.3}}}, test.runs)
			if cell.Verdict != test.want || cell.Reason != test.reason {
				t.Errorf("got %s (%q), want %s (%q)", cell.Verdict, cell.Reason, test.want, test.reason)
			}
			if test.expects != nil && cell.Expectations[0].Reason != test.expectation {
				t.Errorf("the expectation says %q, want %q", cell.Expectations[0].Reason, test.expectation)
			}
		})
	}
}

func TestVerdictsRank(t *testing.T) {
	rising := []Verdict{Measured, Holds, Inconclusive, Fails}
	for i, a := range rising {
		for j, b := range rising {
			if got := a.Worse(b); got != rising[max(i, j)] {
				t.Errorf("the worse of %s and %s is %s", a, b, got)
			}
		}
	}
}

func TestMedian(t *testing.T) {
	for name, test := range map[string]struct {
		runs []Run
		want float64
	}{
		"odd":                     {outages(9, 1, 2), 2},
		"even":                    {outages(0.1, 0.2), 0.15},
		"judged runs only":        {slices.Concat(warmup(9), void(), outages(1)), 1},
		"no run":                  {void(), never},
		"never is the longest":    {outages(1, 2, 3, never, never), 3},
		"half of them never came": {outages(1, 2, never, never), never},
	} {
		if got, ok := (Cell{Runs: test.runs}).Median("outage"); ok != (test.want != never) || ok && got != test.want {
			t.Errorf("%s: got %v, %v, want %v", name, got, ok, test.want)
		}
	}
}

// The fixture is three runs of kube-vip v1.2.3 at 5/3/1, less its log lines, with the injections and the
// nodes' MACs filled in afterwards. Every later vlab must read it. The numbers
// come from a separate Python calculation over the raw events.
func TestFormat1(t *testing.T) {
	dir := record.Dir("testdata/format1")
	want := []map[string]float64{
		{"takeover": 5.370994, "arp_move": 7.646939, "outage": 7.659872, "failures": 1149, "double_claim": 3.039012, "latency_p50": 1.000707},
		{"takeover": 4.769740, "arp_move": 5.868790, "outage": 5.880605, "failures": 882, "double_claim": 3.041821, "latency_p50": 0.006555},
		{"takeover": 6.202665, "arp_move": 7.430718, "outage": 7.440693, "failures": 1115, "double_claim": 3.032913, "latency_p50": 1.000665},
	}
	series, err := dir.Series()
	if err != nil {
		t.Fatal(err)
	}
	stored, err := dir.Runs()
	if err != nil || len(stored) != len(want) {
		t.Fatalf("%d runs, %v", len(stored), err)
	}
	var runs []Run
	for i, run := range stored {
		runs = append(runs, measure(t, run, dir))
		for metric, x := range want[i] {
			if got := runs[i].value(metric); got.Missing != "" || math.Abs(got.Number-x) > min(0.001, x/100) {
				t.Errorf("run %d: %s = %+v, want %v", i+1, metric, got, x)
			}
		}
	}
	if cell := Judge(series, runs); cell.Verdict != Holds || len(cell.Expectations) != 2 {
		t.Errorf("got %s with %+v", cell.Verdict, cell.Expectations)
	}
}

// The fixtures are runs of kube-vip v1.2.3 at 5/3/1 from the tests of verdicts, less its log lines. The numbers
// are differences of the times in the raw events.
func TestFormat2(t *testing.T) {
	for name, want := range map[string]map[string]float64{
		"api-restart": {"takeover": 12.44, "unclaimed": 5.587, "holder_changes": 1, "outage": 0},
		"deaf":        {"unclaimed": 2.999, "outage": 0},
	} {
		dir := record.Dir("testdata/format2/" + name)
		stored, err := dir.Runs()
		if err != nil || len(stored) != 1 || stored[0].FormatVersion != 2 {
			t.Fatalf("%s: %+v, %v", name, stored, err)
		}
		run := measure(t, stored[0], dir)
		for metric, x := range want {
			if got := run.value(metric); got != (Value{Number: x}) {
				t.Errorf("%s: %s = %+v, want %v", name, metric, got, x)
			}
		}
	}
}
