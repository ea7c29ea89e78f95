package judge

import (
	"slices"
	"testing"

	"vlab/internal/record"
)

// alike returns six runs that all have these three figures.
func alike(outage, heal, unclaimed float64) []Run {
	return slices.Repeat([]Run{{Metrics: map[string]Value{"outage": {Number: outage}, "heal_outage": {Number: heal}, "unclaimed": {Number: unclaimed}}}}, 6)
}

func TestABoundOnOutageBoundsItsSiblings(t *testing.T) {
	type expects = []record.Expectation
	atMost := record.Expectation{Metric: "outage", AtMost: new(5.0)}
	baseline := Cell{Series: &record.Series{ID: "base"}, Runs: alike(1, 0, 1)}
	for name, test := range map[string]struct {
		expects expects
		runs    []Run
		// failing is the metric that fails the cell, if any.
		failing string
	}{
		"all within":              {expects{atMost}, alike(5, 5, 5), ""},
		"the VIP is gone":         {expects{atMost}, alike(0, 0, 58), "unclaimed"},
		"the heal hurts":          {expects{atMost}, alike(1, 6, 1), "heal_outage"},
		"its own bound wins":      {expects{atMost, {Metric: "unclaimed", AtMost: new(60.0)}}, alike(0, 0, 58), ""},
		"a least is no excuse":    {expects{atMost, {Metric: "unclaimed", AtLeast: new(1.0)}}, alike(0, 0, 58), "unclaimed"},
		"no upper bound":          {expects{{Metric: "outage", AtLeast: new(0.0)}}, alike(0, 9, 58), ""},
		"of the median":           {expects{{Metric: "outage", AtMost: new(5.0), OfMedian: true}}, alike(0, 0, 58), "unclaimed"},
		"within its own band":     {expects{{Metric: "outage", AsPredicted: true}}, alike(0, 0, 2.2), ""},
		"beyond both bands":       {expects{{Metric: "outage", AsPredicted: true}}, alike(0, 0, 2.4), "unclaimed"},
		"beside a baseline":       {expects{{Metric: "outage", Baseline: &record.Baseline{Series: "base", WorseBy: 2}}}, alike(1, 0, 58), "unclaimed"},
		"the lower of two bounds": {expects{{Metric: "outage", AsPredicted: true, AtMost: new(60.0)}}, alike(0, 0, 58), "unclaimed"},
		"without a VIP":           {expects{atMost}, outages(1, 1, 1, 1, 1, 1), ""},
	} {
		series := &record.Series{Runs: 6, Expectations: test.expects, Predictions: map[string]record.Band{"outage": {High: 0.02}, "unclaimed": {High: 2.2}}}
		cell := Judge(series, test.runs, baseline)
		added := cell.Expectations[len(test.expects):]
		if test.failing == "" && (cell.Verdict != Holds || len(added) > 0) || test.failing != "" && (cell.Verdict != Fails || len(added) != 1 || added[0].Metric != test.failing) {
			t.Errorf("%s: %s, with %+v", name, cell.Verdict, added)
		}
	}
}

func TestAFatalFindingFailsTheCell(t *testing.T) {
	for fatal, want := range map[bool]Verdict{false: Measured, true: Fails} {
		runs := append(warmup(1), outages(1)...)
		runs[0].Findings = []record.Finding{{Kind: record.NotCompeting, Text: "it hangs", Fatal: fatal}}
		if cell := Judge(&record.Series{Runs: 1}, runs); cell.Verdict != want || fatal && cell.Reason != "run 1: it cannot fail over again: it hangs" {
			t.Errorf("fatal %v: %s (%s)", fatal, cell.Verdict, cell.Reason)
		}
	}
}

func TestAnImpliedComparisonThatCannotBeDecidedDoesNotHold(t *testing.T) {
	series := &record.Series{Runs: 6, Expectations: []record.Expectation{{Metric: "outage", Baseline: &record.Baseline{Series: "base", WorseBy: 2}}}}
	runs := slices.Concat(alike(1, 0, 58)[:5], alike(1, 0, 1)[:1])
	if cell := Judge(series, runs, Cell{Series: &record.Series{ID: "base"}, Runs: alike(1, 0, 1)}); cell.Verdict != Inconclusive {
		t.Errorf("%s, with %+v", cell.Verdict, cell.Expectations)
	}
}

func TestABoundOnBlackoutBoundsUnclaimed(t *testing.T) {
	runs := []Run{{Metrics: map[string]Value{"blackout": {}, "unclaimed": {Number: 13}}}}
	if cell := Judge(&record.Series{Runs: 1, Expectations: []record.Expectation{{Metric: "blackout", AtMost: new(1.0)}}}, runs); cell.Verdict != Fails {
		t.Errorf("%s, with %+v", cell.Verdict, cell.Expectations)
	}
}
