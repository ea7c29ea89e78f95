package judge

import (
	"cmp"
	"slices"
	"testing"
	"time"

	"vlab/internal/agent"
	"vlab/internal/record"
)

// claim is from a node whose MAC is the first letter of its name.
func claim(seconds float64, node string, present bool) record.Event {
	return record.Event{At: at(seconds), From: node, Claim: &agent.Claim{Present: present, MAC: node[:1]}}
}

func answer(seconds float64, mac string, present bool) record.Event {
	return record.Event{At: at(seconds), Answer: &agent.Answer{MAC: mac, Present: present}}
}

func rebooted(seconds float64, node, mac string) record.Event {
	return record.Event{At: at(seconds), From: node, Claim: &agent.Claim{MAC: mac}}
}

func cutOff(from, to float64, nodes ...string) record.Injection {
	return record.Injection{Inject: at(from), InPlace: at(from), Undo: at(to), Undone: at(to), Unreachable: nodes}
}

func TestDoubleClaim(t *testing.T) {
	type injections = []record.Injection
	slowUndo := cutOff(0, 20, "west")
	slowUndo.Undo = at(19)
	powerCut := slowUndo
	powerCut.Rebooted = []string{"west"}
	for name, test := range map[string]struct {
		injections injections
		events     listed
		want       float64
	}{
		"nothing moves":               {nil, listed{arp(1, "w"), arp(4, "w")}, 0},
		"a clean handover":            {nil, listed{claim(2, "west", false), claim(3, "east", true)}, 0},
		"the old holder lingers":      {nil, listed{claim(5, "east", true), claim(8.5, "west", false)}, 3.5},
		"answers without an address":  {nil, listed{answer(5, "e", true), answer(7, "e", false)}, 2},
		"from the injection":          {nil, listed{claim(-2, "east", true), claim(1, "east", false)}, 1.02},
		"three count once":            {nil, listed{claim(5, "east", true), claim(6, "north", true), claim(7, "west", false), claim(9, "north", false)}, 4},
		"a report that repeats":       {nil, listed{claim(1, "west", true), claim(2, "west", false), claim(3, "east", true)}, 0},
		"only after the thaw":         {injections{cutOff(0, 20, "west")}, listed{arp(4, "w"), claim(5, "east", true), arp(6, "w"), claim(23, "west", false)}, 3},
		"during a slow undo":          {injections{slowUndo}, listed{claim(5, "east", true), claim(23, "west", false)}, 4},
		"a power cut":                 {injections{powerCut}, listed{claim(5, "east", true), claim(20, "west", false)}, 0},
		"the worse of two injections": {injections{cutOff(0, 8, "west"), cutOff(10, 20, "west")}, listed{claim(5, "east", true), claim(21, "west", false)}, 2},
		"frames without an address":   {nil, listed{arp(5, "e"), arp(8, "e"), arp(11.1, "e")}, 6.1},
		"frames too far apart":        {nil, listed{arp(5, "e"), arp(8.2, "e")}, 0},
		"an unknown MAC":              {nil, listed{arp(5, "x"), arp(7, "x")}, 2},
		"frames around a removal": {nil, listed{
			arp(1, "w"), claim(1.5, "west", false), claim(2, "east", true), claim(3, "east", false), claim(3.5, "west", true), arp(3.6, "w"),
		}, 0},
		"a new MAC after a reboot": {nil, listed{rebooted(2, "west", "v"), claim(5, "west", true), arp(6, "v"), arp(7, "v")}, 0},
		"MACs that change places": {nil, listed{
			arp(0, "w"), arp(1, "w"), rebooted(2, "west", "e"), rebooted(2, "east", "w"),
			{At: at(5), From: "east", Claim: &agent.Claim{Present: true, MAC: "w"}}, arp(6, "w"), arp(7, "w"),
		}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			run := sample()
			if run.ARPInterval = 3 * time.Second; test.injections != nil {
				run.Injections = test.injections
			}
			events := slices.Concat(listed{claim(-3, "west", true), claim(-3, "east", false)}, test.events, clients(nil, nil))
			bySource := slices.SortedStableFunc(slices.Values(events), func(a, b record.Event) int { return cmp.Compare(a.From, b.From) })
			for _, order := range []listed{events, bySource} {
				if got := measure(t, run, order).Metrics["double_claim"]; got != (Value{Number: test.want}) {
					t.Errorf("got %+v, want %v", got, test.want)
				}
			}
		})
	}
}

func TestADoubleClaimThatOnlyTheUndoEndsHasNoNumber(t *testing.T) {
	events := append(clients(nil, nil), claim(-3, "west", true), claim(5, "east", true), claim(23, "west", false))
	for auto, want := range map[bool]Value{false: {Number: 18}, true: {Missing: `"east" and "west" claimed the VIP when vlab ended the fault, after 20 s`}} {
		run := sample()
		run.AutoHold = auto
		if got := measure(t, run, events).Metrics["double_claim"]; got != want {
			t.Errorf("with an automatic hold %v: %+v", auto, got)
		}
	}
}
