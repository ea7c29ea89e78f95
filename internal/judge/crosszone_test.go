package judge

import (
	"testing"

	"vlab/internal/record"
)

func TestCrossZone(t *testing.T) {
	run := sample()
	if _, has := measure(t, run, clients(nil, nil)).Metrics["cross_zone"]; has {
		t.Error("a run without zones has the metric")
	}
	a, b := run.Clients[0], run.Clients[1]
	run.Zones = &record.Zones{Clients: map[string]string{a: "east", b: "west"}, Nodes: map[string]string{"e1": "east", "e2": "east", "w": "west"}}
	for name, test := range map[string]struct {
		// answers has the node that answers each client once the fault is in place.
		answers map[string]string
		want    Value
	}{
		"each in its zone":         {map[string]string{a: "e2", b: "w"}, Value{}},
		"all from one zone":        {map[string]string{a: "e1", b: "e1"}, Value{Number: 0.5}},
		"no answer does not count": {map[string]string{a: "w"}, Value{Number: 1}},
		"no answer at all":         {nil, Value{Missing: "no request was answered"}},
	} {
		events := clients(nil, nil)
		for _, e := range events {
			if e.Request.Node = "w"; exposed(e, run) {
				e.Request.Node = test.answers[e.From]
			}
		}
		if got := measure(t, run, events).Metrics["cross_zone"]; got != test.want {
			t.Errorf("%s: got %+v, want %+v", name, got, test.want)
		}
	}
}
