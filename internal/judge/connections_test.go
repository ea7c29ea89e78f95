package judge

import (
	"slices"
	"strings"
	"testing"

	"vlab/internal/agent"
	"vlab/internal/record"
)

func stall(client string, from, to float64) record.Event {
	return record.Event{At: at(from), From: client, Connection: &agent.Connection{Stall: at(to).Sub(at(from))}}
}

func ended(client string, seconds float64, how agent.Outcome) record.Event {
	return record.Event{At: at(seconds), From: client, Connection: &agent.Connection{Ended: how}}
}

func TestHeldConnections(t *testing.T) {
	const c = "client1"
	number := func(x float64) Value { return Value{Number: x} }
	unended, gaveUp := Value{Missing: "client1 had not been seen to recover"}, Value{Missing: "not recovered in the 20 s"}
	for name, test := range map[string]struct {
		down          gaps
		events        listed
		cutShort      bool
		broken, stall Value
	}{
		"nothing happens":            {},
		"an orderly close":           {events: listed{ended(c, 1, agent.OK), stall(c, 1, 1.02)}, stall: number(0.02)},
		"a reset":                    {down: gaps{{0, 5}}, events: listed{ended(c, 5, agent.Reset), stall(c, 0, 5)}, broken: number(1), stall: number(5)},
		"again in the heal":          {events: listed{ended(c, 5, agent.Timeout), ended(c, 22, agent.OtherError)}, broken: number(2)},
		"while the fault is put in":  {events: listed{ended(c, -0.01, agent.Reset)}, broken: number(1)},
		"outside the run":            {events: listed{ended(c, -4, agent.Reset), stall(c, -2, -1), ended(c, 31, agent.Reset), stall(c, 30.5, 40)}},
		"a stall across the fault":   {events: listed{stall(c, -0.5, 3)}, stall: number(3.5)},
		"the longest stall":          {events: listed{stall(c, 22, 26), stall(c, 0, 3)}, stall: number(4)},
		"until a timed undo":         {down: gaps{{0, 21}}, events: listed{stall(c, 0, 21)}, stall: number(21)},
		"a stall that never ends":    {down: gaps{{0, 99}}, broken: unended, stall: Value{Missing: "not recovered after 10 s"}},
		"a stall without its event":  {down: gaps{{5, 9}}, events: listed{stall(c, 0, 0.5)}, broken: unended, stall: unended},
		"breaks until the end":       {events: listed{ended(c, 29, agent.Reset)}, broken: Value{Missing: "still broke"}},
		"breaks until vlab gives up": {events: listed{ended(c, 19, agent.Reset)}, cutShort: true, broken: Value{Missing: "still broke"}},
		"saved by giving up": {
			down: gaps{{0, 21}}, events: listed{stall(c, 0, 21)}, cutShort: true, broken: Value{Missing: "still stalled"}, stall: gaveUp,
		},
		"its successor is saved by giving up": {
			down: gaps{{5, 21}}, events: listed{ended(c, 1, agent.Reset), stall(c, 5, 21)}, cutShort: true, broken: Value{Missing: "still stalled"}, stall: gaveUp,
		},
		"broken although vlab gave up": {
			down: gaps{{0, 21}}, events: listed{stall(c, 0, 21), ended(c, 21, agent.Reset)}, cutShort: true, broken: number(1), stall: gaveUp,
		},
		"vlab gave up on something else": {events: listed{stall(c, 0, 3), stall(c, 19, 19.3), stall(c, 19.999, 20.2)}, cutShort: true, stall: number(3)},
	} {
		t.Run(name, func(t *testing.T) {
			run := grouped(record.Group{Held: true})
			run.CutShort = test.cutShort
			sent := withTheRest(run, requests(c, test.down))
			for _, order := range []listed{slices.Concat(sent, test.events), slices.Concat(test.events, sent)} {
				wantValues(t, measure(t, run, order), map[string]Value{"connections_broken": test.broken, "connection_stall": test.stall})
			}
		})
	}
}

func TestAStalledFlowLeavesConnectionsTheirCount(t *testing.T) {
	run := grouped(record.Group{Name: "feed", Held: true}, record.Group{Name: "game", Held: true, Datagrams: true})
	run.CutShort = true
	events := withTheRest(run, listed{ended("feed.client1", 1, agent.Reset), stall("feed.client1", 0, 1), stall("game.client1", 0, 21)})
	wantValues(t, measure(t, run, events), map[string]Value{
		"connections_broken": {Number: 1}, "feed.connection_stall": {Number: 1},
		"game.connection_stall": {Missing: "not recovered"}, "connection_stall": {Missing: "not recovered"},
	})
}

func TestABreakBeforeTheFaultVoidsTheRun(t *testing.T) {
	for how, void := range map[agent.Outcome]bool{agent.Reset: true, agent.OK: false} {
		run := grouped(record.Group{Held: true})
		if got := measure(t, run, withTheRest(run, listed{ended("client1", -1, how)})).Void; strings.Contains(got, "client1 broke before the fault (reset)") != void {
			t.Errorf("%s: void %q", how, got)
		}
	}
}
