package judge

import (
	"errors"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"vlab/internal/agent"
	"vlab/internal/record"
)

// at is the time so many seconds after the fault.
func at(seconds float64) agent.Time {
	return agent.Time(time.Hour).Add(time.Duration(seconds * float64(time.Second)).Round(time.Microsecond))
}

// sample has its fault from 0 to 20 s, and ends at 30 s. Recovery takes 2 s of successes.
func sample() *record.Run {
	return &record.Run{
		Holder: "west", HolderMAC: "w", Clients: []string{"a", "b"}, Settle: 2 * time.Second, HostLoad: 7, HostCPUs: 2,
		Marks:      record.Marks{Start: at(-3), Inject: at(-0.02), InPlace: at(0), Undo: at(20), Undone: at(20.02), End: at(30)},
		Injections: []record.Injection{{Inject: at(-0.02), InPlace: at(0), Undo: at(20), Undone: at(20.02)}},
	}
}

// gaps has pairs of times, each from a first failure to the next success.
type gaps [][2]float64

// requests returns a client's, ten a second from -3 to 31 s.
func requests(client string, down gaps) (all listed) {
	for i := -30; i <= 310; i++ {
		sent, r := float64(i)/10, &agent.Request{Outcome: agent.OK, Took: time.Millisecond}
		if slices.ContainsFunc(down, func(g [2]float64) bool { return g[0] <= sent && sent < g[1] }) {
			r.Outcome, r.Took = agent.Timeout, time.Second
		}
		all = append(all, record.Event{At: at(sent), From: client, Request: r})
	}
	return all
}

func clients(a, b gaps) listed { return append(requests("a", a), requests("b", b)...) }

func lease(seconds float64, holder string) record.Event {
	return record.Event{At: at(seconds), Lease: &holder}
}

func arp(seconds float64, mac string) record.Event {
	return record.Event{At: at(seconds), ARP: &agent.ARP{MAC: mac}}
}

type listed []record.Event

func (l listed) Events(_ *record.Run, see func(record.Event)) error {
	for _, e := range l {
		see(e)
	}
	return nil
}

func measure(t *testing.T, run *record.Run, events Events) Run {
	t.Helper()
	measured, err := Measure(run, events)
	if err != nil {
		t.Fatal(err)
	}
	return measured
}

func TestOutageAndFailures(t *testing.T) {
	down := Value{Missing: "not recovered after 10 s"}
	for name, test := range map[string]struct {
		a, b     gaps
		outage   Value
		failures float64
	}{
		"no failure":                           {},
		"one request":                          {a: gaps{{3, 3.1}}, outage: Value{Number: 0.1}, failures: 1},
		"one gap":                              {a: gaps{{0, 7}}, b: gaps{{0, 7}}, outage: Value{Number: 7}, failures: 140},
		"the worst client, not the union":      {a: gaps{{0, 5}}, b: gaps{{3, 9}}, outage: Value{Number: 6}, failures: 110},
		"a late second gap":                    {a: gaps{{0, 5}, {15, 16}}, outage: Value{Number: 5}, failures: 60},
		"a longer second gap":                  {a: gaps{{0, 1}, {10, 16}}, outage: Value{Number: 6}, failures: 70},
		"gaps within the settling time":        {a: gaps{{0, 5}, {6.9, 8}}, outage: Value{Number: 8}, failures: 61},
		"gaps the settling time apart":         {a: gaps{{0, 5}, {7, 8}}, outage: Value{Number: 5}, failures: 60},
		"a gap past the undo":                  {a: gaps{{0, 24}}, outage: Value{Number: 24}, failures: 240},
		"successes too short around the undo":  {a: gaps{{0, 19.5}, {21, 23}}, outage: Value{Number: 23}, failures: 215},
		"failures in the heal only":            {a: gaps{{22, 25}}, failures: 30},
		"the heal does not lengthen an outage": {a: gaps{{0, 5}, {22, 25}}, outage: Value{Number: 5}, failures: 80},
		"a request that the fault caught":      {a: gaps{{-0.1, 4}}, outage: Value{Number: 4.1}, failures: 41},
		"failures after the end":               {a: gaps{{30.1, 32}}},
		"one client stays down":                {a: gaps{{0, 5}}, b: gaps{{0, 32}}, outage: down},
		"successes that have not lasted":       {a: gaps{{0, 29}}, outage: down},
	} {
		t.Run(name, func(t *testing.T) {
			events := clients(test.a, test.b)
			interleaved := slices.Clone(events)
			slices.SortStableFunc(interleaved, func(a, b record.Event) int { return int(a.At - b.At) })
			for _, order := range []listed{events, interleaved} {
				run := measure(t, sample(), order)
				if got := run.Metrics["outage"]; got != test.outage {
					t.Errorf("outage = %+v, want %+v", got, test.outage)
				}
				failures := Value{Number: test.failures}
				if test.outage == down {
					failures.Missing = "requests still failed when vlab stopped waiting"
				}
				if got := run.Metrics["failures"]; got != failures {
					t.Errorf("failures = %+v, want %+v", got, failures)
				}
				if run.Void != "" || run.Unrecovered != test.outage.Missing {
					t.Errorf("void %q, unrecovered %q", run.Void, run.Unrecovered)
				}
			}
		})
	}
}

func TestTakeoverAndARPMove(t *testing.T) {
	noLease, noARP := Value{Missing: "the Lease never named another node"}, Value{Missing: "no other MAC announced the VIP"}
	for name, test := range map[string]struct {
		events listed
		metric string
		want   Value
	}{
		"the first other holder":      {listed{lease(-1, "west"), lease(6.118, "east"), lease(7, "east"), lease(22, "north")}, "takeover", Value{Number: 6.118}},
		"an empty holder is not one":  {listed{lease(2, ""), lease(4, "east")}, "takeover", Value{Number: 4}},
		"nor is a thief":              {listed{lease(0, record.Nobody), lease(6, "east")}, "takeover", Value{Number: 6}},
		"released and never taken":    {listed{lease(2, ""), lease(3, "west")}, "takeover", noLease},
		"a holder before the fault":   {listed{lease(-2, "east"), lease(-1, "west")}, "takeover", noLease},
		"during the injection":        {listed{lease(-0.01, "east")}, "takeover", Value{}},
		"no noise in the number":      {listed{lease(1.118, "east")}, "takeover", Value{Number: 1.118}},
		"the first other MAC":         {listed{arp(1, "w"), arp(8.5, "e"), arp(11.5, "e")}, "arp_move", Value{Number: 8.5}},
		"the old holder only":         {listed{arp(1, "w"), arp(21, "w")}, "arp_move", noARP},
		"a MAC from before the fault": {listed{arp(-2, "e")}, "arp_move", noARP},
	} {
		t.Run(name, func(t *testing.T) {
			if got := measure(t, sample(), append(clients(nil, nil), test.events...)).Metrics[test.metric]; got != test.want {
				t.Errorf("%s = %+v, want %+v", test.metric, got, test.want)
			}
		})
	}
}

func TestOnlyARunWithAVIPHasItsMetrics(t *testing.T) {
	run := sample()
	run.Holder, run.HolderMAC, run.Zones = "", "", &record.Zones{Clients: map[string]string{"a": "east"}}
	run.Groups = []record.Group{{Held: true, Retries: 1, Settle: run.Settle}}
	metrics := measure(t, run, clients(nil, nil)).Metrics
	for _, m := range Metrics() {
		if _, has := metrics[m.Name]; has == slices.Contains([]string{"takeover", "arp_move", "newcomer_outage", "unclaimed", "double_claim", "holder_changes", "repairs", "failed_standbys"}, m.Name) {
			t.Errorf("has %s: %v", m.Name, has)
		}
	}
}

func TestAStandbyThatWasNotTestedHasNotPassed(t *testing.T) {
	const why = "the announcer ignores a frozen peer"
	for want, findings := range map[Value][]record.Finding{
		{}:             {{Kind: record.SplitBrain}},
		{Number: 1}:    {{Kind: record.NotCompeting}},
		{Number: 3}:    {{Kind: record.NotCompeting, Standbys: 2}, {Kind: record.NotServing}},
		{Missing: why}: {{Kind: record.Untested, Text: why}},
	} {
		run := sample()
		run.ChecksStandbys, run.Findings = true, findings
		if got := measure(t, run, clients(nil, nil)).Metrics; got["failed_standbys"] != want || got["repairs"] != want {
			t.Errorf("after %+v: failed_standbys is %+v and repairs %+v, want %+v", findings, got["failed_standbys"], got["repairs"], want)
		}
	}
}

func late(events listed, by time.Duration) listed {
	events[100].Request.Late = by
	return events
}

func TestVoid(t *testing.T) {
	for name, test := range map[string]struct {
		edit   func(*record.Run)
		events listed
		want   string
	}{
		"the fault did not take":                  {func(r *record.Run) { r.Void = "the fault did not take" }, clients(nil, nil), "the fault did not take"},
		"no fault on record":                      {func(r *record.Run) { r.Marks = record.Marks{} }, clients(nil, nil), "the record has no fault"},
		"no client on record":                     {func(r *record.Run) { r.Clients = nil }, nil, "the record has no client"},
		"a client stopped":                        {func(r *record.Run) { r.Marks.End = at(10) }, clients(nil, nil), "one stopped before the undo"},
		"a silent client":                         {nil, requests("a", nil), "missed their schedule: b sent nothing"},
		"a failure before the fault":              {nil, clients(nil, gaps{{-2, -1.9}}), "not at rest: a request of b failed before the fault (timeout)"},
		"down from before the fault":              {nil, clients(gaps{{-3, 32}}, nil), "not at rest"},
		"a late request":                          {nil, late(clients(nil, nil), 101*time.Millisecond), "went out 101ms late, at a load of 7.0 on 2 CPUs"},
		"late within the tolerance":               {nil, late(clients(nil, nil), Tolerance), ""},
		"a stray failure, and then down for good": {nil, clients(gaps{{-3, -2.9}, {1, 32}}, nil), ""},
		"late and never recovered":                {nil, late(clients(gaps{{0, 32}}, nil), time.Second), ""},
	} {
		t.Run(name, func(t *testing.T) {
			stored := sample()
			if test.edit != nil {
				test.edit(stored)
			}
			run := measure(t, stored, test.events)
			if !strings.Contains(run.Void, test.want) || (run.Void == "") != (test.want == "") {
				t.Fatalf("void = %q, want %q", run.Void, test.want)
			}
			if test.want == "" {
				return
			}
			for name, v := range run.Metrics {
				if v.Missing == "" {
					t.Errorf("a void run has %s = %v", name, v.Number)
				}
			}
			// Most of these lose no request, which is just how a bound could come to hold.
			cell := Judge(&record.Series{Runs: 1, Expectations: []record.Expectation{{Metric: "outage", AtMost: new(60.0)}}}, []Run{run, run})
			if cell.Verdict != Inconclusive || cell.Expectations[0].Verdict != Inconclusive {
				t.Errorf("void runs give %s and %s", cell.Verdict, cell.Expectations[0].Verdict)
			}
		})
	}
}

type eventsFunc func(see func(record.Event)) error

func (f eventsFunc) Events(_ *record.Run, see func(record.Event)) error { return f(see) }

func TestUnreadableEventsAreAnError(t *testing.T) {
	want := errors.New("cut short")
	if _, err := Measure(sample(), eventsFunc(func(func(record.Event)) error { return want })); !errors.Is(err, want) {
		t.Errorf("got %v", err)
	}
}

func TestMemoryDoesNotGrowWithARun(t *testing.T) {
	const requests = 1_000_000
	live := func() int64 {
		var m runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&m)
		return int64(m.HeapAlloc)
	}
	var grown int64
	run := measure(t, sample(), eventsFunc(func(see func(record.Event)) error {
		before := live()
		for i := range requests {
			outcome := []agent.Outcome{agent.OK, agent.Reset}[i/2%2]
			see(record.Event{At: at(0).Add(time.Duration(i)), From: []string{"a", "b"}[i%2], Request: &agent.Request{Outcome: outcome}})
		}
		grown = live() - before
		return nil
	}))
	if got := run.Metrics["failures"].Number; got != requests/2 {
		t.Errorf("failures = %v", got)
	}
	if grown > requests/10 {
		t.Errorf("the heap grew by %d bytes over %d requests", grown, requests)
	}
}

// The undo gives the VIP back to its old holder, so clients recover although no failover took place.
func TestGivingUpOnAFailoverYieldsNoNumbers(t *testing.T) {
	run := sample()
	run.CutShort = true
	got := measure(t, run, append(clients(gaps{{0, 20.1}}, nil), lease(21, "east"), arp(22, "e"))).Metrics
	for metric, want := range map[string]string{
		"outage":   "not recovered in the 20 s that the fault lasted",
		"blackout": "not recovered in the 20 s that the fault lasted",
		"failures": "requests still failed when vlab stopped waiting",
		"takeover": "the Lease never named another node while the fault lasted",
		"arp_move": "no other MAC announced the VIP while the fault lasted",
	} {
		if got[metric].Missing != want {
			t.Errorf("%s = %+v, want %q", metric, got[metric], want)
		}
	}
	if got := measure(t, run, clients(gaps{{0, 5}}, nil)).Metrics["outage"]; got != (Value{Number: 5}) {
		t.Errorf("an outage that ended by itself = %+v", got)
	}
}

func TestWhatTheHealLeaves(t *testing.T) {
	run := sample()
	run.Unsettled = `the address is on "east" and "west"`
	got := measure(t, run, append(clients(nil, nil), claim(-3, "west", true), claim(5, "east", true)))
	if got.Unrecovered != `not recovered after 10 s: "east" and "west" claimed the VIP` || got.Metrics["double_claim"].Missing == "" {
		t.Errorf("a leftover address: %q, with a double claim of %+v", got.Unrecovered, got.Metrics["double_claim"])
	}
	run.Unsettled = "the replica x has not stopped"
	if got := measure(t, run, clients(nil, nil)); got.Broken() != "" || len(got.Findings) != 1 || got.Findings[0].Kind != record.Unsettled {
		t.Errorf("a slow replica: %q, %+v", got.Broken(), got.Findings)
	}
	run.Unsettled, run.Abandoned = "nobody holds the Lease", true
	if got := measure(t, run, clients(nil, nil)); got.Unrecovered != "not recovered after 10 s: nobody holds the Lease" {
		t.Errorf("no holder, though requests succeed: %q", got.Unrecovered)
	}
	run = sample()
	run.Void = "the fault expired"
	if got := measure(t, run, clients(gaps{{0, 99}}, nil)); got.Void != "" || got.Unrecovered == "" {
		t.Errorf("staying down after a spoiled fault: %+v", got)
	}
}

func TestARequestInFlightAtTheUndoIsTheHeals(t *testing.T) {
	run := sample()
	run.Marks.Undo, run.Marks.Undone = at(20.005), at(20.02)
	if got := measure(t, run, clients(gaps{{0, 5}, {20, 20.1}}, nil)).Metrics["outage"]; got != (Value{Number: 5}) {
		t.Errorf("outage = %+v, want 5", got)
	}
}

func TestAVoidRunSaysWhatWasSeen(t *testing.T) {
	events := clients(nil, nil)
	events[0].Request = &agent.Request{Outcome: agent.BadStatus, Status: "404"}
	if got := measure(t, sample(), events).Void; !strings.HasSuffix(got, "failed before the fault (status 404)") {
		t.Errorf("void = %q", got)
	}
}

func TestMeasuringLeavesTheRecordAlone(t *testing.T) {
	spoiled := func() *record.Run {
		run := sample()
		run.Void, run.Unsettled = "the fault expired", "the replica x has not stopped"
		return run
	}
	for name, test := range map[string]struct {
		run    func() *record.Run
		events listed
	}{
		"a void that the judge finds":     {sample, late(clients(nil, nil), time.Second)},
		"a void that the judge overrules": {spoiled, clients(gaps{{0, 99}}, nil)},
		"a finding that the judge adds":   {spoiled, clients(nil, nil)},
	} {
		run := test.run()
		if measure(t, run, test.events); !reflect.DeepEqual(run, test.run()) {
			t.Errorf("%s: the record is now %+v", name, run)
		}
	}
}
