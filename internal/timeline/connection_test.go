package timeline

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"vlab/internal/agent"
	"vlab/internal/record"
)

func TestConnectionsAndRetries(t *testing.T) {
	run := faulted()
	run.Groups = []record.Group{{Name: "stream", Held: true}, {Name: "api", Retries: 1}}
	const held, api = "stream.client1", "api.client1"
	ok := &agent.Request{Outcome: agent.OK}
	timeline := read(t, run,
		record.Event{At: at(1), From: api, Request: &agent.Request{Outcome: agent.OK, Retried: []agent.Try{{Outcome: agent.Reset}}}},
		record.Event{At: at(2), From: api, Request: ok},
		record.Event{At: at(7), From: held, Request: ok},
		record.Event{At: at(6), From: held, Connection: &agent.Connection{Ended: agent.Reset}},
		record.Event{At: at(3), From: held, Connection: &agent.Connection{Stall: 4 * time.Second}},
		record.Event{At: at(8), From: held, Connection: &agent.Connection{Stall: 2 * time.Millisecond}},
		record.Event{At: at(9), From: held, Connection: &agent.Connection{Ended: agent.OK}},
		record.Event{At: at(16), From: held, Connection: &agent.Connection{Ended: agent.Reset}},
	)
	var got strings.Builder
	for _, e := range timeline.Entries {
		if e.From == held || e.From == api {
			fmt.Fprintf(&got, "\n%v %s %s: %s", e.At, e.Kind, e.From, e.Text)
		}
	}
	const want = `
1s retried api.client1: 1 request succeeded when retried, for 1.000s
2s ok api.client1: 1 request succeeded, for 0.000s
3s stall stream.client1: no answer for 4.000s
6s broken stream.client1: the connection broke (reset)
7s ok stream.client1: 1 request succeeded, for 0.000s
9s closed stream.client1: the server closed the connection in order`
	if got.String() != want {
		t.Errorf("got%s", &got)
	}
	if lane := timeline.Clients[0]; lane.Name != held || len(lane.Stalls) != 1 || len(lane.Ends) != 2 || !lane.Ends[0].Failed || lane.Ends[1].Failed {
		t.Errorf("the first lane is %+v", lane)
	}
}

func TestAFullLaneKeepsBreaksAndLongStalls(t *testing.T) {
	var events []record.Event
	for i := range 2 * mostStretches {
		end, stall := agent.Connection{Ended: agent.OK}, agent.Connection{Stall: time.Second}
		if i == mostStretches+1 {
			end.Ended, stall.Stall = agent.Reset, 9*time.Second
		}
		events = append(events, record.Event{At: at(1), From: "a", Connection: &end}, record.Event{At: at(1), From: "a", Connection: &stall})
	}
	lane := read(t, faulted(), events...).Clients[0]
	if len(lane.Ends) != mostStretches || !slices.ContainsFunc(lane.Ends, func(s Span) bool { return s.Failed }) ||
		len(lane.Stalls) != mostStretches || !slices.ContainsFunc(lane.Stalls, func(s Span) bool { return s.To == 10*time.Second }) {
		t.Errorf("%d ends and %d stalls, or not the worst", len(lane.Ends), len(lane.Stalls))
	}
}
