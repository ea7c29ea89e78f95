package judge

import (
	"strings"
	"testing"
	"time"

	"vlab/internal/agent"
	"vlab/internal/record"
)

// retrying returns the requests of api.client1, which is refused in a gap, and tries again after 0.5 and 1 s.
func retrying(from, to float64) listed {
	events := requests("api.client1", nil)
	for _, e := range events {
		for r := e.Request; at(from) <= e.At && e.At.Add(r.Took) < at(to); r.Took += 500 * time.Millisecond {
			if len(r.Retried) == 2 {
				r.Outcome = agent.Refused
				break
			}
			r.Retried = append(r.Retried, agent.Try{Took: time.Millisecond, Outcome: agent.Refused})
		}
	}
	return events
}

func TestTheCallerAndTheNetwork(t *testing.T) {
	endless, gaveUp := Value{Missing: stillFailing}, Value{Missing: "not recovered in the 20 s"}
	everyOther := requests("api.client1", nil)
	for i, e := range everyOther {
		if i%2 == 0 && at(0) <= e.At && e.At < at(20) {
			e.Request.Took, e.Request.Retried = 1250*time.Millisecond, []agent.Try{{Took: time.Second, Outcome: agent.Timeout}}
		}
	}
	for name, test := range map[string]struct {
		events   listed
		cutShort bool
		want     map[string]Value
	}{
		"retries hide it all": {events: retrying(0, 0.8), want: map[string]Value{
			"api.outage": {}, "api.failures": {}, "api.network_outage": {Number: 0.8}, "api.network_failures": {Number: 8},
			"api.retries": {Number: 11}, "api.blackout": {Number: 0.8},
		}},
		"retries shorten it": {events: retrying(0, 5), want: map[string]Value{
			"api.outage": {Number: 4}, "api.failures": {Number: 40}, "api.network_outage": {Number: 5}, "api.network_failures": {Number: 50},
			"api.retries": {Number: 95}, "api.blackout": {Number: 5},
		}},
		"the network's include those without retries": {events: append(retrying(0, 0.8), requests("web.client1", gaps{{0, 3}})...), want: map[string]Value{
			"network_outage": {Number: 3}, "network_failures": {Number: 38}, "failures": {Number: 30}, "retries": {Number: 11},
		}},
		"only retries succeed at the end": {events: retrying(29.5, 30.4), want: map[string]Value{
			"api.outage": {Missing: "not recovered"}, "api.network_failures": endless, "api.retries": endless, "web.outage": {},
		}},
		"only the undo saves them": {events: waiting("api.client1", 0, 20.5, agent.Try{Outcome: agent.Refused}), cutShort: true, want: map[string]Value{
			"api.outage": gaveUp, "api.network_outage": gaveUp, "api.blackout": gaveUp,
			"api.failures": gaveUp, "api.failures_refused": gaveUp, "api.heal_outage": {}, "web.outage": {}, "outage": gaveUp,
		}},
		"retries hide a bad replica until vlab gives up": {events: everyOther, cutShort: true, want: map[string]Value{
			"api.outage": {}, "api.failures": {}, "api.blackout": {Number: 0.2}, "api.network_outage": gaveUp, "api.network_failures": endless,
		}},
	} {
		t.Run(name, func(t *testing.T) {
			run := grouped(record.Group{Name: "api", Retries: 2}, record.Group{Name: "web"})
			run.CutShort = test.cutShort
			wantValues(t, measure(t, run, withTheRest(run, test.events)), test.want)
		})
	}
}

func TestRestGoesByTheFirstTry(t *testing.T) {
	for name, test := range map[string]struct {
		// The request is sent at -1 s.
		first, whole time.Duration
		void         bool
	}{
		"all before the fault":        {time.Millisecond, 100 * time.Millisecond, true},
		"its retry met the fault":     {time.Millisecond, 2 * time.Second, true},
		"its first try met the fault": {time.Second, 2 * time.Second, false},
	} {
		run := grouped(record.Group{Retries: 1})
		events := withTheRest(run)
		*events[20].Request = agent.Request{Outcome: agent.OK, Took: test.whole, Retried: []agent.Try{{Took: test.first, Outcome: agent.Timeout}}}
		got := measure(t, run, events)
		if strings.Contains(got.Void, "not at rest") != test.void || !test.void && got.Metrics["network_failures"] != (Value{Number: 1}) {
			t.Errorf("%s: void %q, network_failures %+v", name, got.Void, got.Metrics["network_failures"])
		}
	}
}
