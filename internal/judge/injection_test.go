package judge

import (
	"slices"
	"testing"

	"vlab/internal/record"
)

// flapping has its fault from 0 to 5 s and from 10 to 20 s, on the given nodes.
func flapping(first, second string) *record.Run {
	run := sample()
	run.Injections = []record.Injection{
		{Inject: at(-0.02), InPlace: at(0), Undo: at(5), Undone: at(5), Nodes: []string{first}, Replicas: []string{"a"}},
		{Inject: at(10), InPlace: at(10), Undo: at(20), Undone: at(20.02), Nodes: []string{second}, Replicas: []string{"b"}},
	}
	return run
}

func TestAFaultThatFlapsIsJudgedByItsWorstInjection(t *testing.T) {
	moved := listed{claim(-3, "west", true), claim(-3, "east", false), claim(0, "west", false), lease(1, "east"), claim(1, "east", true), arp(2, "e")}
	back := append(slices.Clone(moved), claim(10, "east", false), lease(14, "west"), claim(14, "west", true), arp(10, "e"), arp(15, "w"))
	for name, test := range map[string]struct {
		second, metric string
		events         listed
		want           Value
	}{
		"a slower takeover":     {"east", "takeover", back, Value{Number: 4}},
		"a later announcement":  {"east", "arp_move", back, Value{Number: 5}},
		"a longer gap":          {"east", "unclaimed", back, Value{Number: 4}},
		"no second takeover":    {"east", "takeover", moved, Value{Missing: "in injection 2, the Lease never named another node"}},
		"the holder is spared":  {"west", "takeover", moved, Value{Number: 1}},
		"a slower removal":      {"east", "endpoint_removal", listed{endpoints(1, "b"), endpoints(6, "ab"), endpoints(13, "a")}, Value{Number: 3}},
		"no second removal":     {"east", "endpoint_removal", listed{endpoints(1, "b"), endpoints(6, "ab")}, Value{Missing: "in injection 2, a replica that the fault hit stayed an endpoint"}},
		"NotReady comes later":  {"east", "node_not_ready", listed{notReady(1, "west"), ready(6, "west"), notReady(17, "east")}, Value{Number: 7}},
		"a slower first return": {"west", "node_return", listed{notReady(1, "west"), ready(9, "west"), heartbeat(9, "west"), notReady(12, "west"), ready(21, "west"), heartbeat(21, "west")}, Value{Number: 4}},
		"no return in between":  {"west", "node_return", listed{notReady(1, "west"), ready(21, "west"), heartbeat(21, "west")}, Value{Number: 16}},
	} {
		if got := amidClients(t, flapping("west", test.second), test.events...)[test.metric]; got != test.want {
			t.Errorf("%s: %s = %+v, want %+v", name, test.metric, got, test.want)
		}
	}
}

func TestEachUndoOfAFlappingFaultHasItsHeal(t *testing.T) {
	run, events := flapping("west", "east"), clients(gaps{{0, 0.5}, {5.5, 7.5}, {10, 11}}, nil)
	if got := measure(t, run, events).Metrics; got["outage"] != (Value{Number: 1}) || got["heal_outage"] != (Value{Number: 2}) {
		t.Errorf("outage %+v and heal_outage %+v, want 1 and 2", got["outage"], got["heal_outage"])
	}
	if got := measure(t, run, clients(gaps{{9, 9.1}, {10, 14}}, nil)).Metrics["outage"]; got != (Value{Number: 5}) {
		t.Errorf("after a blip in the heal before it, the second injection's outage is %+v, want 5", got)
	}
	run.Marks.Undo, run.Marks.Undone = run.Marks.End, run.Marks.End
	if got := measure(t, run, events).Metrics; got["outage"] != (Value{Number: 2}) || got["heal_outage"] != (Value{}) {
		t.Errorf("if the undos are part of the fault: outage %+v and heal_outage %+v, want 2 and 0", got["outage"], got["heal_outage"])
	}
}
