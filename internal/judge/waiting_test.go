package judge

import (
	"testing"
	"time"

	"vlab/internal/agent"
	"vlab/internal/record"
)

// waiting returns a client's requests, of which those from one time to another are answered only at the second.
func waiting(client string, from, to float64, retried ...agent.Try) listed {
	events := requests(client, nil)
	for _, e := range events {
		if at(from) <= e.At && e.At < at(to) {
			e.Request.Took, e.Request.Retried = at(to).Sub(e.At), retried
		}
	}
	return events
}

func TestWaitingDoesNotHideATimeDown(t *testing.T) {
	refused := agent.Try{Took: time.Millisecond, Outcome: agent.Refused}
	bound := func(metric string, most float64) record.Expectation {
		return record.Expectation{Metric: metric, AtMost: &most}
	}
	retrying, held := record.Group{Retries: 9}, record.Group{Held: true}
	for name, test := range map[string]struct {
		group  record.Group
		events listed
		own    []record.Expectation
		// failing is the metric that fails the cell, if any.
		failing string
	}{
		"retries outlast it":              {retrying, waiting("client1", 0, 8, refused), nil, "blackout"},
		"within the bound":                {retrying, waiting("client1", 0, 2, refused), nil, ""},
		"the cell allows the wait":        {retrying, waiting("client1", 0, 8, refused), []record.Expectation{bound("blackout", 9)}, ""},
		"a long timeout outlasts it":      {held, waiting("client1", 0, 8), nil, "blackout"},
		"so it does on new connections":   {record.Group{Timeout: 10 * time.Second}, waiting("client1", 0, 8), nil, "blackout"},
		"the cell allows the stall":       {held, append(waiting("client1", 0, 8), stall("client1", 0, 8)), []record.Expectation{bound("connection_stall", 9)}, ""},
		"the cell allows the heal's harm": {retrying, requests("client1", gaps{{21, 26}}), []record.Expectation{bound("heal_outage", 6)}, ""},
		"so does a newcomer's":            {held, waiting("newcomer", 0, 8), nil, "newcomer_outage"},
		"a newcomer's retries outlast it": {record.Group{Held: true, Retries: 9}, waiting("newcomer", 0, 8, refused), nil, "newcomer_outage"},
	} {
		run := grouped(test.group)
		measured := measure(t, run, withTheRest(run, test.events))
		cell := Judge(&record.Series{Runs: 1, Expectations: append(test.own, bound("outage", 2))}, []Run{measured})
		added := cell.Expectations[len(test.own)+1:]
		if test.failing == "" && cell.Verdict != Holds || test.failing != "" && (cell.Verdict != Fails || len(added) != 1 || added[0].Metric != test.failing) {
			t.Errorf("%s: %s, with %+v", name, cell.Verdict, cell.Expectations)
		}
		if down, _ := cell.withDowntime().Median(Downtime().Name); test.failing != "" && down < 7 {
			t.Errorf("%s: it is ranked by %v s", name, down)
		}
	}
}

func TestOnlyTheUndoEndsALongTimeoutsWait(t *testing.T) {
	run := grouped(record.Group{Held: true})
	run.CutShort = true
	gaveUp := Value{Missing: "not recovered in the 20 s"}
	events := withTheRest(run, waiting("client1", 0, 21), waiting("newcomer", 0, 21))
	wantValues(t, measure(t, run, events), map[string]Value{"outage": gaveUp, "failures": gaveUp, "newcomer_outage": gaveUp})
}

func TestRetriesDoNotHideTheHealFromABoundOnTheNetwork(t *testing.T) {
	run := grouped(record.Group{Retries: 9})
	measured := measure(t, run, withTheRest(run, waiting("client1", 21, 26, agent.Try{Took: time.Millisecond, Outcome: agent.Refused})))
	cell := Judge(&record.Series{Runs: 1, Expectations: []record.Expectation{{Metric: "network_outage", AtMost: new(2.0)}}}, []Run{measured})
	if cell.Verdict != Fails || len(cell.Expectations) != 2 || cell.Expectations[1].Metric != "blackout" {
		t.Errorf("%s, with %+v", cell.Verdict, cell.Expectations)
	}
}
