package main

import (
	"errors"
	"os"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"vlab/internal/agent"
	"vlab/internal/record"
	"vlab/schema"
)

// recordGroups writes a series of two runs with three groups of clients: record-groups CELL ID DOWN.
// The network is down for that long after the fault, and for 100 ms more in the second run.
func recordGroups(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) != 3 {
		ts.Fatalf("usage: record-groups CELL ID DOWN")
	}
	addr, addrErr := schema.ParseAddr(args[0])
	down, downErr := time.ParseDuration(args[2])
	env, started := schema.Addr{Type: "cluster", Name: "lab"}, time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	dir := record.DirOf(ts.MkAbs(".vlab/runs"), addr, args[1])
	ts.Check(errors.Join(addrErr, downErr, os.MkdirAll(string(dir), 0o755)))
	ts.Check(dir.SaveSeries(&record.Series{
		Address: addr, ID: args[1], Started: started, Environments: []schema.Addr{env}, Fault: "reset", Runs: 2,
		Predictions: map[string]record.Band{"feed.connections_broken": {Low: 1, High: 1}, "game.outage": {Low: 2, High: 4}},
		Expectations: []record.Expectation{
			{Metric: "feed.connections_broken", AtMost: new(0.0)}, {Metric: "game.outage", AsPredicted: true}, {Metric: "web.outage", AtMost: new(2.5)},
		},
	}, nil))
	for i, name := range []string{"e1-001", "e1-002"} {
		run := groupedRun()
		run.Name, run.Environment, run.Started = name, env, started
		events, err := dir.NewWriter(run, nil)
		ts.Check(err)
		writeGroups(events, run, down+time.Duration(i)*100*time.Millisecond)
		ts.Check(errors.Join(events.Close(), dir.SaveRun(run, nil)))
	}
}

func groupedRun() *record.Run {
	const zero, settle = agent.Time(time.Hour), 2 * time.Second
	undo := zero.Add(8 * time.Second)
	return &record.Run{
		Clients: []string{"web.client1", "feed.client1", "feed.newcomer", "game.client1"}, Settle: settle,
		Groups:     []record.Group{{Name: "web", Retries: 1, Settle: settle}, {Name: "feed", Held: true, Settle: settle}, {Name: "game", Datagrams: true, Settle: settle}},
		Marks:      record.Marks{Start: zero.Add(-time.Second), Inject: zero, InPlace: zero, Undo: undo, Undone: undo, End: undo.Add(4 * time.Second)},
		Injections: []record.Injection{{Inject: zero, InPlace: zero, Undo: undo, Undone: undo}},
	}
}

func writeGroups(events *record.Writer, run *record.Run, down time.Duration) {
	zero, back := run.Marks.InPlace, run.Marks.InPlace.Add(down)
	for at := run.Marks.Start; at <= run.Marks.End; at = at.Add(100 * time.Millisecond) {
		for _, client := range run.Clients {
			r := agent.Request{Outcome: agent.OK, Took: time.Millisecond}
			if zero <= at && at < back {
				r = agent.Request{Outcome: agent.Timeout, Took: time.Second}
			}
			if r.Outcome != agent.OK && run.GroupOf(client).Retries > 0 {
				if r.Retried, r.Took = []agent.Try{{Outcome: r.Outcome, Took: r.Took}}, 2*time.Second; back.Sub(at) <= time.Second {
					r.Outcome, r.Took = agent.OK, time.Second+time.Millisecond
				}
			}
			events.Write(record.Event{At: at, From: client, Request: &r})
		}
	}
	events.Write(record.Event{At: back, From: "feed.client1", Connection: &agent.Connection{Ended: agent.Reset}})
	events.Write(record.Event{At: zero, From: "feed.client1", Connection: &agent.Connection{Stall: down + 20*time.Millisecond}})
	events.Write(record.Event{At: run.Marks.Undone.Add(time.Second), From: "feed.client1", Connection: &agent.Connection{Ended: agent.OK}})
}
