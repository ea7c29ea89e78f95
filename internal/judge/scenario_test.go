package judge

import (
	"slices"
	"strings"
	"testing"

	"vlab/internal/record"
)

type faults []record.Injection

// slow acts on nodes, and nothing is expected of it.
func slow(from, to float64, nodes ...string) record.Injection {
	in := cutOff(from, to)
	in.Nodes = nodes
	return in
}

func moving(in record.Injection) record.Injection {
	in.Moves = true
	return in
}

func rebooting(in record.Injection) record.Injection {
	in.Rebooted = in.Unreachable
	return in
}

// hitting takes a letter for each replica's address.
func hitting(in record.Injection, replicas string, removes bool) record.Injection {
	in.Replicas, in.Removes = strings.Split(replicas, ""), removes
	return in
}

// scenario has a fault block with a fixed hold for each injection, and ends at 30 s.
func scenario(all ...record.Injection) *record.Run {
	run := sample()
	run.Injections = slices.Clone(all)
	run.Marks.Inject, run.Marks.Undo = all[0].Inject, 0
	for i, in := range all {
		run.Injections[i].Step, run.Marks.Undo = i, max(run.Marks.Undo, in.Undo)
	}
	run.Marks.Undone = run.Marks.Undo
	return run
}

type scenarioTests map[string]struct {
	faults faults
	events listed
	want   Value
}

func (tests scenarioTests) check(t *testing.T, metric string, before ...record.Event) {
	t.Helper()
	for name, test := range tests {
		if got := amidClients(t, scenario(test.faults...), slices.Concat(before, test.events)...)[metric]; got != test.want {
			t.Errorf("%s: %s = %+v, want %+v", name, metric, got, test.want)
		}
	}
}

// withoutAddress is the rest of a load balancer that only answers ARP.
func withoutAddress() listed {
	return listed{claim(-3, "west", false), claim(-3, "east", false), claim(-3, "north", false), answer(-3, "w", true)}
}

func TestMovesInAScenario(t *testing.T) {
	won := func(seconds float64, node string) listed { return listed{lease(seconds, node), arp(seconds, node[:1])} }
	for metric, never := range map[string]string{"takeover": "the Lease never named another node", "arp_move": "no other MAC announced the VIP"} {
		second := Value{Missing: "in injection 2, " + never}
		tests := scenarioTests{
			"a harmless fault first":        {faults{slow(0, 25, "west"), cutOff(10, 25, "west")}, won(16, "east"), Value{Number: 6}},
			"a harmless fault second":       {faults{cutOff(0, 25, "west"), slow(1, 25)}, won(6, "east"), Value{Number: 6}},
			"a harmless fault moves it":     {faults{slow(0, 25), cutOff(10, 25, "east")}, append(won(8, "east"), won(12, "north")...), Value{Number: 8}},
			"the move back after the heal":  {faults{cutOff(0, 20, "west"), slow(8, 25)}, append(won(6, "east"), won(22, "west")...), Value{Number: 6}},
			"the slower of two":             {faults{cutOff(0, 25, "west"), cutOff(10, 25, "east")}, append(won(6, "east"), won(17, "north")...), Value{Number: 7}},
			"nobody takes over again":       {faults{cutOff(0, 25, "west"), cutOff(10, 25, "east")}, won(6, "east"), second},
			"the old holder announces on":   {faults{cutOff(0, 25, "west"), cutOff(10, 25, "east")}, append(won(6, "east"), arp(9, "w"), arp(11, "w")), second},
			"the model expects a move":      {faults{cutOff(0, 25, "west"), moving(slow(10, 25, "north"))}, won(6, "east"), second},
			"a standby is cut off":          {faults{cutOff(0, 25, "west"), cutOff(10, 25, "north")}, won(6, "east"), Value{Number: 6}},
			"a later fault's move":          {faults{cutOff(0, 3, "west"), cutOff(10, 25, "west")}, won(16, "east"), Value{Missing: "in injection 1, " + never}},
			"none is due, and none happens": {faults{slow(0, 25), slow(10, 25)}, nil, Value{Missing: never}},
		}
		tests.check(t, metric, append(withoutAddress(), lease(-1, "west"))...)
		if metric == "arp_move" {
			for name, test := range tests {
				test.events = slices.DeleteFunc(test.events, func(e record.Event) bool { return e.Lease != nil })
				scenarioTests{name + ", without a Lease": test}.check(t, metric, withoutAddress()...)
			}
		}

		flaps := scenario(slow(0, 25), moving(slow(1, 8, "west")), moving(slow(10, 18, "west")))
		flaps.Injections[2].Step = 1
		if got := amidClients(t, flaps, append(withoutAddress(), won(7, "east")...)...)[metric]; got != (Value{Number: 6}) {
			t.Errorf("a repeat that spares the holder: %s = %+v, want 6", metric, got)
		}
		gaveUp := scenario(cutOff(0, 22, "west"), slow(1, 20))
		gaveUp.CutShort, gaveUp.Marks.Undo = true, at(20)
		if got := amidClients(t, gaveUp, won(21, "east")...)[metric]; got.Missing != never+" while the fault lasted" {
			t.Errorf("a move after vlab gave up: %s = %+v", metric, got)
		}
	}
}

func TestEndpointRemovalInAScenario(t *testing.T) {
	first := hitting(slow(0, 25), "a", true)
	scenarioTests{
		"a harmless fault first":  {faults{hitting(slow(0, 25), "a", false), hitting(slow(10, 25), "a", true)}, listed{endpoints(13, "b")}, Value{Number: 3}},
		"a harmless fault second": {faults{first, hitting(slow(1, 25), "b", false)}, listed{endpoints(3, "b")}, Value{Number: 3}},
		"the slower of two":       {faults{first, hitting(slow(1, 25), "b", true)}, listed{endpoints(3, "b"), endpoints(6, "")}, Value{Number: 5}},
		"removed already":         {faults{first, hitting(slow(10, 25), "a", true)}, listed{endpoints(3, "b"), endpoints(20, "bc")}, Value{Number: 3}},
		"the second stays": {
			faults{first, hitting(slow(1, 25), "b", true)}, listed{endpoints(3, "b")},
			Value{Missing: "in injection 2, a replica that the fault hit stayed an endpoint"},
		},
	}.check(t, "endpoint_removal", endpoints(-3, "ab"))
}

func TestNodeNotReadyInAScenario(t *testing.T) {
	scenarioTests{
		"a harmless fault first":     {faults{slow(0, 25, "west"), cutOff(10, 25, "west")}, listed{notReady(19, "west")}, Value{Number: 9}},
		"a harmless fault second":    {faults{cutOff(0, 25, "west"), slow(1, 25, "east")}, listed{notReady(9, "west")}, Value{Number: 9}},
		"each has its own node":      {faults{cutOff(0, 25, "west"), cutOff(2, 25, "east")}, listed{notReady(7, "east"), notReady(12, "west")}, Value{Number: 12}},
		"a node that it acted on":    {faults{slow(0, 25, "west"), cutOff(2, 25, "east")}, listed{notReady(7, "east"), notReady(12, "west")}, Value{Number: 12}},
		"a node that another has":    {faults{slow(0, 25), slow(5, 25, "west")}, listed{notReady(12, "west")}, Value{Number: 7}},
		"a node that none touched":   {faults{slow(0, 25), slow(5, 25, "west")}, listed{notReady(12, "north")}, Value{Number: 12}},
		"that, after a due fault":    {faults{slow(0, 25), cutOff(5, 25, "west")}, listed{notReady(12, "north")}, Value{Number: 7}},
		"cut off only much later":    {faults{slow(0, 12, "west"), cutOff(15, 25, "west")}, listed{notReady(9, "west"), ready(13, "west"), notReady(20, "west")}, Value{Number: 9}},
		"NotReady already":           {faults{cutOff(0, 25, "west"), cutOff(10, 25, "west")}, listed{notReady(9, "west")}, Value{Number: 9}},
		"the second node stays well": {faults{cutOff(0, 25, "west"), cutOff(2, 25, "east")}, listed{notReady(9, "west")}, Value{Missing: "in injection 2, no node was NotReady"}},
	}.check(t, "node_not_ready")
}

func TestNodeReturnInAScenario(t *testing.T) {
	away := func(node string, from, to float64) listed {
		return listed{notReady(from, node), ready(to, node), heartbeat(to, node)}
	}
	scenarioTests{
		"another's node":           {faults{slow(0, 10, "west"), cutOff(1, 20, "west")}, away("west", 9, 23), Value{Number: 3}},
		"each has its own node":    {faults{cutOff(0, 10, "west"), cutOff(1, 20, "east")}, append(away("west", 8, 14), away("east", 9, 23)...), Value{Number: 4}},
		"a node that it acted on":  {faults{slow(0, 10), slow(1, 20, "west")}, away("west", 9, 23), Value{Number: 3}},
		"a node that none touched": {faults{slow(0, 10), slow(1, 20, "west")}, away("north", 9, 23), Value{Number: 13}},
		"cut off twice":            {faults{cutOff(0, 10, "west"), cutOff(9, 20, "west")}, away("west", 8, 23), Value{Number: 3}},
		"no return in between":     {faults{cutOff(0, 10, "west"), cutOff(15, 20, "west")}, away("west", 8, 23), Value{Number: 13}},
		"cut off only much later":  {faults{slow(0, 10, "west"), cutOff(20, 25, "west")}, append(away("west", 8, 17), away("west", 24, 26)...), Value{Number: 7}},
		"booting into the next":    {faults{rebooting(cutOff(0, 10, "west")), slow(11, 25, "east")}, append(listed{heartbeat(12, "west")}, away("west", 13, 18)...), Value{Number: 8}},
		"one does not come back": {
			faults{cutOff(0, 10, "west"), cutOff(1, 20, "east")}, append(away("west", 8, 14), notReady(9, "east")),
			Value{Missing: `in injection 2, the node "east" did not come back`},
		},
	}.check(t, "node_return")
}

func TestOutagesInAScenario(t *testing.T) {
	nested, apart := faults{slow(0, 20), slow(5, 10)}, faults{slow(0, 5), slow(10, 20)}
	for name, test := range map[string]struct {
		faults       faults
		down         gaps
		rounds       bool
		outage, heal float64
	}{
		"under both faults":            {faults: nested, down: gaps{{6, 9}}, outage: 3},
		"after the inner undo":         {faults: nested, down: gaps{{11, 14}}, outage: 3, heal: 3},
		"after the outer undo":         {faults: nested, down: gaps{{21, 24}}, heal: 3},
		"through the inner undo":       {faults: nested, down: gaps{{8, 14}}, outage: 6},
		"between two faults":           {faults: apart, down: gaps{{6, 9}}, heal: 3},
		"into the next fault":          {faults: apart, down: gaps{{9, 14}}, outage: 5, heal: 5},
		"the next fault ends a heal":   {faults: faults{slow(0, 20), slow(1, 5), slow(10, 20)}, down: gaps{{11, 14}}, outage: 3},
		"in flight at the first fault": {faults: nested, down: gaps{{-0.5, 3}}, outage: 3.5},
		"rounds include all the undos": {faults: nested, down: gaps{{11, 12}, {21, 24}}, rounds: true, outage: 3},
		"the first fault ends first":   {faults: faults{slow(0, 10), slow(5, 20)}, down: gaps{{11, 14}}, outage: 3, heal: 3},
	} {
		run := scenario(test.faults...)
		if test.rounds {
			run.Marks.Undo, run.Marks.Undone = run.Marks.End, run.Marks.End
		}
		got := measure(t, run, clients(test.down, nil)).Metrics
		if got["outage"] != (Value{Number: test.outage}) || got["heal_outage"] != (Value{Number: test.heal}) {
			t.Errorf("%s: outage %+v and heal_outage %+v, want %v and %v", name, got["outage"], got["heal_outage"], test.outage, test.heal)
		}
	}
}

func TestClaimsInAScenario(t *testing.T) {
	twice, held := faults{cutOff(0, 10, "west"), cutOff(5, 20, "west")}, listed{claim(-3, "west", true), claim(-3, "east", false)}
	scenarioTests{
		"cut off twice":       {twice, listed{claim(6, "east", true), claim(23, "west", false)}, Value{Number: 3}},
		"under another fault": {faults{cutOff(0, 10, "west"), slow(5, 20)}, listed{claim(6, "east", true), claim(14, "west", false)}, Value{Number: 4}},
	}.check(t, "double_claim", held...)
	scenarioTests{
		"cut off twice":   {twice, nil, Value{Number: 20}},
		"the next holder": {faults{cutOff(0, 20, "west"), cutOff(10, 25, "east")}, listed{claim(6, "east", true), claim(11, "east", false)}, Value{Number: 10}},
	}.check(t, "unclaimed", held...)
}

func TestPropagationInAScenario(t *testing.T) {
	events := listed{endpoints(5, "b"), rules(5.5, "east", "b"), rules(12, "west", "b")}
	scenarioTests{
		"a node that is cut off": {faults{slow(0, 20), cutOff(1, 11, "west")}, events, Value{Number: 0.5}},
		"a node that is back":    {faults{slow(0, 20), cutOff(1, 4, "west")}, events, Value{Number: 7}},
	}.check(t, "propagation", endpoints(-3, "ab"), rules(-3, "east", "ab"), rules(-3, "west", "ab"))
}

func TestALoadBalancerWithoutLeaseOrAddress(t *testing.T) {
	moved := append(withoutAddress(), answer(0, "w", false), arp(6.1, "e"), answer(6.1, "e", true), answer(21, "w", true), answer(23, "e", false))
	unseen := Value{Missing: "no node ever had the VIP on its interface or answered ARP for it"}
	for name, test := range map[string]struct {
		events            listed
		unclaimed, double Value
	}{
		"nothing moves":       {events: withoutAddress()},
		"there and back":      {moved, Value{Number: 5.9}, Value{Number: 2}},
		"nobody ever answers": {listed{claim(-3, "west", false)}, unseen, unseen},
	} {
		got := amidClients(t, sample(), test.events...)
		if got["unclaimed"] != test.unclaimed || got["double_claim"] != test.double {
			t.Errorf("%s: unclaimed %+v and double_claim %+v, want %+v and %+v", name, got["unclaimed"], got["double_claim"], test.unclaimed, test.double)
		}
		if got["holder_changes"].Missing != "the record has no Lease" {
			t.Errorf("%s: holder_changes = %+v", name, got["holder_changes"])
		}
	}
}
