package judge

import (
	"testing"

	"vlab/internal/record"
)

func ready(seconds float64, node string) record.Event {
	return record.Event{At: at(seconds), From: node, Ready: new(true)}
}

func notReady(seconds float64, node string) record.Event {
	return record.Event{At: at(seconds), From: node, Ready: new(false)}
}

func heartbeat(seconds float64, node string) record.Event {
	return record.Event{At: at(seconds), From: node, Heartbeat: true}
}

func TestNodeNotReady(t *testing.T) {
	never := Value{Missing: "no node was NotReady"}
	for name, test := range map[string]struct {
		events listed
		want   Value
	}{
		"the first node":   {listed{notReady(12, "west"), notReady(9, "east"), ready(21, "east"), notReady(22, "east")}, Value{Number: 9}},
		"in the heal":      {listed{notReady(22, "west")}, Value{Number: 22}},
		"before the fault": {listed{notReady(-2, "west"), ready(1, "west")}, never},
		"only heartbeats":  {listed{heartbeat(1, "west")}, never},
	} {
		if got := amidClients(t, sample(), test.events...)["node_not_ready"]; got != test.want {
			t.Errorf("%s: got %+v, want %+v", name, got, test.want)
		}
	}
}

func TestNodeReturn(t *testing.T) {
	lost, west := notReady(9, "west"), []string{"west"}
	gone, present := Value{Missing: `the node "west" did not come back`}, Value{Missing: "no node was away at the undo"}
	for name, test := range map[string]struct {
		rebooted []string
		events   listed
		want     Value
	}{
		"Ready comes last":         {nil, listed{lost, heartbeat(21, "west"), ready(23, "west"), heartbeat(29, "west")}, Value{Number: 3}},
		"the heartbeat comes last": {nil, listed{lost, ready(21, "west"), heartbeat(24, "west")}, Value{Number: 4}},
		"the slowest node": {
			nil, listed{lost, notReady(9, "east"), ready(21, "west"), heartbeat(21, "west"), ready(26, "east"), heartbeat(22, "east")}, Value{Number: 6},
		},
		"a relapse":               {nil, listed{lost, ready(21, "west"), heartbeat(21, "west"), notReady(22, "west"), ready(27, "west")}, Value{Number: 7}},
		"never Ready":             {nil, listed{lost, heartbeat(21, "west")}, gone},
		"only an old heartbeat":   {nil, listed{heartbeat(-1, "west"), lost, ready(21, "west")}, gone},
		"another's heartbeat":     {nil, listed{lost, ready(21, "west"), heartbeat(22, "east")}, gone},
		"rebooted while Ready":    {west, listed{heartbeat(25, "west")}, Value{Number: 5}},
		"NotReady as it boots":    {west, listed{heartbeat(24, "west"), notReady(24.5, "west"), ready(28, "west")}, Value{Number: 8}},
		"rebooted, and silent":    {west, nil, gone},
		"back before the undo":    {nil, listed{lost, ready(15, "west"), heartbeat(21, "west")}, present},
		"back, and then rebooted": {west, listed{lost, ready(15, "west"), heartbeat(22, "west")}, Value{Number: 2}},
		"never away":              {nil, listed{heartbeat(21, "west")}, present},
	} {
		run := sample()
		run.Injections[0].Rebooted = test.rebooted
		if got := amidClients(t, run, test.events...)["node_return"]; got != test.want {
			t.Errorf("%s: got %+v, want %+v", name, got, test.want)
		}
	}
}
