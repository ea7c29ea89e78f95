package judge

import (
	"slices"
	"testing"

	"vlab/internal/record"
)

func routed(seconds float64, nodes ...string) record.Event {
	nodes = append([]string{}, nodes...)
	return record.Event{At: at(seconds), From: "router", NextHops: &nodes}
}

func inIPv6(events ...record.Event) listed {
	for i := range events {
		events[i].IPv6 = true
	}
	return events
}

// westLost is a run in which the holder is cut off until the clients have recovered.
func westLost(change func(*record.Run)) *record.Run {
	run := sample()
	run.AutoHold, run.NoLease, run.Injections[0].Nodes, run.Injections[0].Unreachable = true, true, []string{"west"}, []string{"west"}
	change(run)
	return run
}

func TestRoutes(t *testing.T) {
	const stayed, unrouted = "the route never turned to other nodes alone", "the router never had a route to the VIP"
	both := routed(-3, "east", "west")
	for name, test := range map[string]struct {
		events              listed
		takeover, unclaimed Value
	}{
		"one of two goes":               {listed{both, routed(2.5, "east"), routed(24, "east", "west")}, Value{Number: 2.5}, Value{}},
		"the lost node stays":           {listed{both}, Value{Missing: stayed}, Value{}},
		"the wrong node goes":           {listed{both, routed(2, "west"), routed(4, "east")}, Value{Number: 4}, Value{Number: 2}},
		"a gap before the successor":    {listed{routed(-3, "west"), routed(3), routed(7, "east")}, Value{Number: 7}, Value{Number: 7.02}},
		"the successor beside the lost": {listed{routed(-3, "west"), routed(5, "east", "west"), routed(9, "east")}, Value{Number: 9}, Value{Number: 5.02}},
		"an address is no route":        {listed{routed(-3), claim(-3, "east", true)}, Value{Missing: stayed}, Value{Missing: unrouted}},
	} {
		got := amidClients(t, westLost(func(run *record.Run) { run.Routed = true }), test.events...)
		if got["takeover"] != test.takeover || got["unclaimed"] != test.unclaimed {
			t.Errorf("%s: takeover = %+v, unclaimed = %+v", name, got["takeover"], got["unclaimed"])
		}
		for _, metric := range []string{"arp_move", "double_claim", "holder_changes"} {
			if _, ok := got[metric]; ok {
				t.Errorf("%s: a routed VIP has %s", name, metric)
			}
		}
	}
}

func TestARunThatEndsWithoutARouteHasNotRecovered(t *testing.T) {
	run := measure(t, westLost(func(run *record.Run) { run.Routed = true }), append(clients(nil, nil), routed(-3, "east", "west"), routed(2, "east"), routed(29)))
	if want := "not recovered after 10 s: no node answered for the VIP"; run.Unrecovered != want {
		t.Errorf("got %q, want %q", run.Unrecovered, want)
	}
}

// speakers answer ARP, and put the address on no interface.
func speakers(events ...record.Event) listed {
	return append(listed{claim(-3, "west", false), claim(-3, "east", false), answer(-3, "w", true)}, events...)
}

func TestEachFamilyIsJudged(t *testing.T) {
	moves := func(seconds float64) listed {
		return speakers(answer(0, "w", false), arp(seconds, "e"), answer(seconds+0.05, "e", true))
	}
	dual := westLost(func(run *record.Run) { run.DualStack = true })
	for name, test := range map[string]struct {
		ipv4, ipv6 listed
		want       Value
	}{
		"IPv6 is slower":  {moves(3), moves(8), Value{Number: 8}},
		"IPv4 is slower":  {moves(5), moves(4), Value{Number: 5}},
		"IPv6 is stuck":   {moves(3), speakers(), Value{Missing: "in IPv6, no other node claimed the VIP"}},
		"IPv6 was unseen": {moves(3), nil, Value{Missing: "in IPv6, no other node claimed the VIP"}},
	} {
		got := amidClients(t, dual, slices.Concat(test.ipv4, inIPv6(test.ipv6...))...)
		if got["takeover"] != test.want || (got["unclaimed"].Missing == "") != (test.want.Missing == "") {
			t.Errorf("%s: takeover = %+v, unclaimed = %+v", name, got["takeover"], got["unclaimed"])
		}
	}
}

func TestANodeThatIsSilentInOneFamilyClaimsInTheOther(t *testing.T) {
	moves := speakers(answer(0, "w", false), arp(3, "e"), answer(3.05, "e", true))
	shares := inIPv6(speakers(arp(3, "e"), answer(3, "e", true), answer(9, "w", false))...)
	for silentIn, want := range map[string]Value{"IPv4": {Number: 6}, "IPv6": {}} {
		run := westLost(func(run *record.Run) {
			run.DualStack, run.Injections[0].SilentIn = true, map[string]string{"west": silentIn}
		})
		if got := amidClients(t, run, slices.Concat(moves, shares)...)["double_claim"]; got != want {
			t.Errorf("silent in %s: double_claim = %+v, want %+v", silentIn, got, want)
		}
	}
}
