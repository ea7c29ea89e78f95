package judge

import (
	"slices"
	"strings"
	"testing"
	"time"

	"vlab/internal/record"
)

// grouped is a [sample] without a VIP, with a client for each group, and a newcomer for each held one.
func grouped(groups ...record.Group) *record.Run {
	run := sample()
	run.Holder, run.Clients = "", nil
	for _, g := range groups {
		g.Settle = max(g.Settle, 2*time.Second)
		run.Groups, run.Settle, run.Clients = append(run.Groups, g), max(run.Settle, g.Settle), append(run.Clients, record.Qualify(g.Name, "client1"))
		if g.Held {
			run.Clients = append(run.Clients, record.Qualify(g.Name, record.Newcomer))
		}
	}
	return run
}

// withTheRest adds the requests of the clients that have none, which all succeed.
func withTheRest(run *record.Run, events ...listed) listed {
	all := slices.Concat(events...)
	for _, client := range run.Clients {
		if !slices.ContainsFunc(all, func(e record.Event) bool { return e.From == client && e.Request != nil }) {
			all = append(all, requests(client, nil)...)
		}
	}
	return all
}

// wantValues compares numbers, and of a missing value a part of the reason.
func wantValues(t *testing.T, run Run, want map[string]Value) {
	t.Helper()
	for metric, v := range want {
		got, has := run.Metrics[metric]
		if !has || got.Number != v.Number || (got.Missing == "") != (v.Missing == "") || !strings.Contains(got.Missing, v.Missing) {
			t.Errorf("%s = %+v (measured: %v), want %+v", metric, got, has, v)
		}
	}
}

func namesOf(metrics []Metric) (all []string) {
	for _, m := range metrics {
		all = append(all, m.Name)
	}
	return all
}

func TestLookupOfQualifiedNames(t *testing.T) {
	for name, want := range map[string]bool{
		"outage": true, "feed.outage": true, "feed.latency_p99": true,
		"feed.takeover": false, ".outage": false, "feed.": false, "a.b.outage": false, "feed": false,
	} {
		if m, ok := Lookup(name); ok != want || ok && m.Name != name {
			t.Errorf("%q is %q, %v", name, m.Name, ok)
		}
	}
}

func TestAGroupHasOnlyTheMetricsThatCanTellSomething(t *testing.T) {
	run := grouped(record.Group{Name: "web", Retries: 2}, record.Group{Name: "feed", Held: true}, record.Group{Name: "game", Held: true, Datagrams: true})
	run.Zones = &record.Zones{Clients: map[string]string{"game.client1": "east"}}
	has := namesOf(MetricsIn(run))
	for metric, owners := range map[string][]string{
		"outage": {"web", "feed", "game"}, "newcomer_outage": {"feed", "game"}, "connection_stall": {"feed", "game"}, "connections_broken": {"feed"},
		"network_outage": {"web"}, "network_failures": {"web"}, "retries": {"web"}, "cross_zone": {"game"}, "restarts": nil,
	} {
		for _, group := range []string{"", "web", "feed", "game"} {
			if name := record.Qualify(group, metric); slices.Contains(has, name) != (group == "" || slices.Contains(owners, group)) {
				t.Errorf("has %s: %v", name, slices.Contains(has, name))
			}
		}
	}
	if stranger, _ := Lookup("shop.outage"); stranger.In(run) {
		t.Error("a group that does not exist has an outage")
	}
	if connectionsBroken().In(grouped(record.Group{Held: true, Datagrams: true})) {
		t.Error("a flow can break")
	}
}

func TestEachGroupHasItsOwnFigures(t *testing.T) {
	// One name starts with the other.
	run := grouped(record.Group{Name: "web"}, record.Group{Name: "web2", Settle: 5 * time.Second}, record.Group{Name: "feed", Held: true})
	twice := gaps{{0, 2}, {5, 6}}
	wantValues(t, measure(t, run, withTheRest(run, requests("web.client1", twice), requests("web2.client1", twice), requests("feed.newcomer", gaps{{0, 9}}))), map[string]Value{
		"web.outage": {Number: 2}, "web2.outage": {Number: 6}, "feed.outage": {}, "outage": {Number: 6},
		"web.failures": {Number: 30}, "feed.failures": {}, "failures": {Number: 60},
		"feed.newcomer_outage": {Number: 9}, "newcomer_outage": {Number: 9}, "web.blackout": {Number: 2}, "feed.latency_p99": {Number: 0.001},
	})
}

func TestAGroupThatStaysDownLeavesTheOthersTheirFigures(t *testing.T) {
	run := grouped(record.Group{Name: "web"}, record.Group{Name: "game"})
	events := withTheRest(run, requests("web.client1", gaps{{0, 4}}), requests("game.client1", gaps{{0, 99}}))
	down := Value{Missing: "not recovered after 10 s: requests of game still failed"}
	measured := measure(t, run, events)
	wantValues(t, measured, map[string]Value{"web.outage": {Number: 4}, "game.outage": down, "outage": down})
	series := &record.Series{Runs: 1, Expectations: []record.Expectation{{Metric: "web.outage", AtMost: new(5.0)}}}
	if cell := Judge(series, []Run{measured}); cell.Verdict != Fails {
		t.Errorf("the cell %s", cell.Verdict)
	}
	run.Abandoned, run.Unsettled = true, "a node is dead"
	wantValues(t, measure(t, run, events), map[string]Value{"web.outage": {Missing: "a node is dead"}})
}

func TestCrossZoneLeavesOutsideClientsOut(t *testing.T) {
	run := grouped(record.Group{Name: "in"}, record.Group{Name: "out"})
	run.Zones = &record.Zones{Clients: map[string]string{"in.client1": "east"}, Nodes: map[string]string{"e": "east"}}
	events := withTheRest(run)
	for _, e := range events {
		e.Request.Node = "e"
	}
	wantValues(t, measure(t, run, events), map[string]Value{"cross_zone": {}, "in.cross_zone": {}})
}

func TestWhatABoundOnOneGroupCovers(t *testing.T) {
	groups := []record.Group{{Name: "web"}, {Name: "api", Retries: 1}, {Name: "feed", Held: true}}
	for name, test := range map[string]struct {
		// bounded has the metrics with an upper bound. The first is the one in question.
		bounded, want string
	}{
		"a group's":                          {"web.outage", "web.heal_outage web.newcomer_outage unclaimed"},
		"a patient group's":                  {"api.outage", "api.heal_outage api.newcomer_outage unclaimed api.blackout"},
		"the network's":                      {"api.network_outage", "api.heal_outage api.newcomer_outage unclaimed api.blackout"},
		"a group's blackout":                 {"web.blackout", "unclaimed"},
		"of all":                             {"outage", "heal_outage newcomer_outage unclaimed api.blackout feed.blackout"},
		"its own wins":                       {"web.outage web.heal_outage", "web.newcomer_outage unclaimed"},
		"so does that of all":                {"api.outage heal_outage blackout unclaimed", "api.newcomer_outage"},
		"another group's does not":           {"web.outage feed.heal_outage", "web.heal_outage web.newcomer_outage unclaimed"},
		"one group's does not free the rest": {"outage feed.heal_outage api.blackout", "web.heal_outage api.heal_outage newcomer_outage unclaimed feed.blackout"},
		"a stall frees only held clients":    {"outage connection_stall", "heal_outage newcomer_outage unclaimed api.blackout"},
	} {
		var expected []record.Expectation
		for metric := range strings.FieldsSeq(test.bounded) {
			expected = append(expected, record.Expectation{Metric: metric, AtMost: new(1.0)})
		}
		var got []string
		for _, e := range Implied(expected, nil, groups) {
			if e.From == expected[0].Metric {
				got = append(got, e.Metric)
			}
		}
		if strings.Join(got, " ") != test.want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestNoFigureIsShownTwice(t *testing.T) {
	web, feed := record.Group{Name: "web"}, record.Group{Name: "feed", Held: true}
	for name, test := range map[string]struct {
		groups               []record.Group
		expect, main, beside string
	}{
		"one group":           {[]record.Group{web}, "", "outage failures", ""},
		"its own is expected": {[]record.Group{web}, "web.outage", "web.outage failures", ""},
		"both are expected":   {[]record.Group{web}, "web.outage outage", "outage web.outage failures", ""},
		"two groups": {
			[]record.Group{web, feed}, "feed.connections_broken web.outage",
			"outage web.outage connection_stall feed.connections_broken failures", "outage connection_stall connections_broken failures",
		},
	} {
		run := grouped(test.groups...)
		run.OfAPI = true
		cell := Cell{Series: &record.Series{}, Runs: []Run{measure(t, run, withTheRest(run))}}
		for metric := range strings.FieldsSeq(test.expect) {
			cell.Series.Expectations = append(cell.Series.Expectations, record.Expectation{Metric: metric})
		}
		if main, beside := strings.Join(namesOf(cell.Main()), " "), strings.Join(namesOf(cell.ByGroup()), " "); main != test.main || beside != test.beside {
			t.Errorf("%s: run by run %q, and by group %q", name, main, beside)
		}
	}
}

func TestABaselineWithoutTheGroupDecidesNothing(t *testing.T) {
	cell := func(group string) []Run {
		run := grouped(record.Group{Name: group})
		return slices.Repeat([]Run{measure(t, run, withTheRest(run))}, 6)
	}
	series := &record.Series{Runs: 6, Expectations: []record.Expectation{{Metric: "web.outage", Baseline: &record.Baseline{Series: "base", WorseBy: 1}}}}
	for group, want := range map[string]Verdict{"web": Holds, "shop": Inconclusive} {
		if got := Judge(series, cell("web"), Cell{Series: &record.Series{ID: "base"}, Runs: cell(group)}); got.Verdict != want {
			t.Errorf("against %s: %s, with %+v", group, got.Verdict, got.Expectations)
		}
	}
}
