package judge

import (
	"slices"
	"testing"

	"vlab/internal/record"
)

func TestSplitBrain(t *testing.T) {
	var (
		five, gap = Value{Number: 5}, Value{Number: 4.97}
		undone    = Value{Missing: `the takeover did not last: "west" took the VIP back`}
		both      = Value{Missing: `"east" and "west" claimed the VIP when vlab ended the fault, after 20 s`}
		stray     = Value{Missing: `"west" was cut off and answered for the VIP when vlab ended the fault, after 20 s`}
	)
	for name, test := range map[string]struct {
		onLink, hold                bool
		events                      listed
		findings                    int
		takeover, double, unclaimed Value
	}{
		"a frozen node answers":    {takeover: five, double: Value{Number: 3}, unclaimed: gap},
		"it announces too early":   {events: listed{arp(4, "w")}, takeover: five, double: Value{Number: 3}, unclaimed: gap},
		"it announces at the heal": {events: listed{arp(21, "w")}, takeover: five, double: Value{Number: 3}, unclaimed: gap},
		"it takes the VIP back":    {events: listed{arp(12, "w")}, findings: 1, takeover: undone, double: both, unclaimed: gap},
		"the same, with a hold":    {hold: true, events: listed{arp(12, "w")}, findings: 1, takeover: undone, double: Value{Number: 11}, unclaimed: gap},
		"it is overruled":          {events: listed{arp(12, "w"), arp(13, "e")}, findings: 1, takeover: five, double: Value{Number: 4}, unclaimed: gap},
		"a running node answers":   {onLink: true, findings: 1, takeover: five, double: both, unclaimed: stray},
		"it gives up late":         {onLink: true, events: listed{answer(7, "w", false)}, takeover: five, double: Value{Number: 1.95}, unclaimed: Value{Number: 7.02}},
	} {
		run := westLost(func(run *record.Run) { run.AutoHold, run.Injections[0].OnLink = !test.hold, test.onLink })
		events := slices.Concat(speakers(arp(5, "e"), answer(5.05, "e", true)), test.events, listed{answer(23, "w", false)})
		got := measure(t, run, append(clients(nil, nil), events...))
		m := got.Metrics
		if len(got.Findings) != test.findings || m["takeover"] != test.takeover || m["arp_move"] != test.takeover && test.takeover == undone ||
			m["double_claim"] != test.double || m["unclaimed"] != test.unclaimed {
			t.Errorf("%s: %+v; takeover %+v, double_claim %+v, unclaimed %+v", name, got.Findings, m["takeover"], m["double_claim"], m["unclaimed"])
		}
	}
}

// The cell's own clients have followed the successor, and one that arrives may get either answer.
func TestASplitBrainBreaksABoundOnOutage(t *testing.T) {
	events := slices.Concat(clients(gaps{{0, 3}}, nil), speakers(arp(3, "e"), answer(3.05, "e", true), answer(21, "e", false)))
	run := measure(t, westLost(func(run *record.Run) { run.Injections[0].OnLink = true }), events)
	cell := Judge(&record.Series{Runs: 1, Expectations: []record.Expectation{{Metric: "outage", AtMost: new(4.0)}}}, []Run{run})
	if cell.Verdict != Fails || !slices.ContainsFunc(cell.Main(), func(m Metric) bool { return m.Name == "double_claim" }) {
		t.Errorf("the verdict is %s, with the metrics %v", cell.Verdict, run.Metrics)
	}
}

func TestAStandbyThatIsCutOffTakesTheVIP(t *testing.T) {
	run := westLost(func(run *record.Run) { run.Injections[0].Unreachable = []string{"east"} })
	got := measure(t, run, append(clients(nil, nil), speakers(arp(4, "e"), answer(4.05, "e", true), answer(21, "e", false))...))
	if len(got.Findings) != 1 || got.Findings[0].Text != `"east" was cut off, and took the VIP 4.0 s after the fault began` || got.Metrics["double_claim"].Missing == "" {
		t.Errorf("%+v, and double_claim = %+v", got.Findings, got.Metrics["double_claim"])
	}
}
