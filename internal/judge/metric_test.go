package judge

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"vlab/internal/agent"
	"vlab/internal/record"
)

func TestHolderChanges(t *testing.T) {
	for name, test := range map[string]struct {
		events listed
		want   float64
	}{
		"renewals":            {listed{lease(-1, "west"), lease(1, "west")}, 0},
		"there and back":      {listed{lease(5, "east"), lease(6, "east"), lease(22, "west")}, 2},
		"by way of nobody":    {listed{lease(1, ""), lease(2, "east")}, 1},
		"blanked, rewritten":  {listed{lease(1, ""), lease(2, "west")}, 0},
		"given up, won again": {listed{lease(1, ""), lease(2, "west"), claim(1, "west", false), claim(2.1, "west", true)}, 1},
		"another node's drop": {listed{lease(1, "east"), claim(3, "west", false), lease(3, ""), lease(4, "east")}, 1},
		"back from the thief": {listed{lease(0, record.Nobody), lease(6, "west")}, 0},
		"before the fault":    {listed{lease(-2, "east"), lease(-1, "west")}, 0},
	} {
		if got := measure(t, sample(), append(clients(nil, nil), test.events...)).Metrics["holder_changes"]; got != (Value{Number: test.want}) {
			t.Errorf("%s: got %+v, want %v", name, got, test.want)
		}
	}
}

func TestHealOutage(t *testing.T) {
	for name, test := range map[string]struct {
		a, b gaps
		want Value
	}{
		"only the fault hurts":   {a: gaps{{0, 5}}},
		"an outage goes on":      {a: gaps{{0, 24}}},
		"an outage resumes":      {a: gaps{{0, 19.5}, {21, 23}}},
		"after a recovery":       {a: gaps{{0, 5}, {22, 25}}, want: Value{Number: 3}},
		"two gaps":               {a: gaps{{21, 22}, {25, 27}}, want: Value{Number: 2}},
		"the worst client":       {a: gaps{{21, 22}}, b: gaps{{23, 25}}, want: Value{Number: 2}},
		"in flight at the undo":  {a: gaps{{19.9, 20.5}}, want: Value{Number: 0.6}},
		"the heal never arrives": {a: gaps{{22, 32}}, want: Value{Missing: "not recovered after 10 s"}},
	} {
		if got := measure(t, sample(), clients(test.a, test.b)).Metrics["heal_outage"]; got != test.want {
			t.Errorf("%s: got %+v, want %+v", name, got, test.want)
		}
	}
}

func TestFailuresByOutcome(t *testing.T) {
	events, next := clients(nil, nil), 40
	for i, outcome := range []agent.Outcome{agent.Timeout, agent.Refused, agent.Reset, agent.Unreachable, agent.BadStatus, agent.OtherError} {
		for range i + 1 {
			events[next].Request.Outcome = outcome
			next++
		}
	}
	got := measure(t, sample(), events).Metrics
	for metric, want := range map[string]float64{
		"failures": 21, "failures_timeout": 1, "failures_refused": 2, "failures_reset": 3, "failures_unreachable": 4, "failures_status": 5,
	} {
		if got[metric] != (Value{Number: want}) {
			t.Errorf("%s = %+v, want %v", metric, got[metric], want)
		}
	}
}

func TestLatencyIsWithinOnePercent(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, typical := range []time.Duration{30 * time.Microsecond, 400 * time.Microsecond, 20 * time.Millisecond, time.Second} {
		// The first request ended before the fault, and the last was sent after the end.
		events := listed{{At: at(-500), From: "a", Request: &agent.Request{Outcome: agent.OK, Took: 400 * time.Second}}}
		var all []float64
		for i := range 1000 {
			r := &agent.Request{
				Outcome: []agent.Outcome{agent.OK, agent.Timeout, agent.OK}[i%3],
				Late:    time.Duration(random.Int64N(int64(min(typical, Tolerance)))), Took: time.Duration(random.ExpFloat64() * float64(typical)),
			}
			events, all = append(events, record.Event{At: at(float64(i) / 100), From: "a", Request: r}), append(all, (r.Late+r.Took).Seconds())
		}
		events = append(events, record.Event{At: at(31), From: "a", Request: &agent.Request{Outcome: agent.OK, Took: time.Hour}})
		slices.Sort(all)
		run := sample()
		run.Clients = []string{"a"}
		got := measure(t, run, events).Metrics
		for metric, want := range map[string]float64{"latency_p50": all[499], "latency_p99": all[989]} {
			if math.Abs(got[metric].Number/want-1) > 0.01 {
				t.Errorf("around %s: %s = %+v, want %v", typical, metric, got[metric], want)
			}
		}
	}
}

func TestUnits(t *testing.T) {
	for _, test := range []struct {
		unit          Unit
		x             float64
		format, exact string
	}{
		{Seconds, 0, "0s", "0s"},
		{Seconds, 17.836, "17.84s", "17.836s"},
		{Seconds, 0.9996, "1s", "999.6ms"},
		{Seconds, 0.02, "20ms", "20ms"},
		{Seconds, 0.0004125001, "0.413ms", "0.4125001ms"},
		{Count, 1114.5, "1114.5", "1114.5"},
		{Share, 0.33333, "0.333", "0.33333"},
	} {
		if format, exact := test.unit.Format(test.x), test.unit.Exact(test.x); format != test.format || exact != test.exact {
			t.Errorf("%v is %s and %s, want %s and %s", test.x, format, exact, test.format, test.exact)
		}
	}
}

func TestWhatIsShown(t *testing.T) {
	names := func(metrics []Metric) (all []string) {
		for _, m := range metrics {
			all = append(all, m.Name)
		}
		return all
	}
	held := listed{lease(-1, "west"), claim(-3, "west", true)}
	calm := Cell{Series: &record.Series{}, Runs: []Run{measure(t, sample(), append(clients(nil, nil), held...))}}
	if got := names(calm.Notable()); !slices.Equal(got, []string{"outage", "double_claim", "holder_changes", "failures", "latency_p50", "latency_p99"}) {
		t.Errorf("of a calm run: %q", got)
	}
	hurt := Cell{
		Series: &record.Series{Predictions: map[string]record.Band{"takeover": {}}, Expectations: []record.Expectation{{Metric: "failures_reset"}}},
		Runs:   []Run{measure(t, sample(), append(clients(gaps{{22, 23}}, nil), held...))},
	}
	if got := names(hurt.Main()); !slices.Equal(got, []string{"takeover", "outage", "heal_outage", "double_claim", "failures", "failures_reset"}) {
		t.Errorf("of a run with failures: %q", got)
	}
	if !slices.Contains(names(hurt.Notable()), "failures_timeout") {
		t.Error("an outcome that occurred is left out")
	}
}

func TestTheNewcomerHasAMetricOfItsOwn(t *testing.T) {
	run := sample()
	run.Clients = append(run.Clients, record.Newcomer)
	got := measure(t, run, append(clients(gaps{{0, 1}}, nil), requests(record.Newcomer, gaps{{0, 10}})...)).Metrics
	for metric, want := range map[string]float64{"newcomer_outage": 10, "outage": 1, "blackout": 1, "failures": 10} {
		if got[metric] != (Value{Number: want}) {
			t.Errorf("%s = %+v, want %v", metric, got[metric], want)
		}
	}
	if got := measure(t, run, append(clients(nil, nil), requests(record.Newcomer, gaps{{0, 99}})...)); got.Unrecovered == "" {
		t.Error("the system has recovered, and takes no new connection")
	}
}
