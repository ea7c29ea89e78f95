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

func at(seconds int) agent.Time {
	return agent.Time(time.Hour).Add(time.Duration(seconds) * time.Second)
}

func faulted() *record.Run {
	return &record.Run{Name: "r", Holder: "west", HolderMAC: "w", Marks: record.Marks{
		Start: at(-2), Inject: at(-1), InPlace: at(0), Undo: at(10), Undone: at(11), End: at(15),
	}, Injections: []record.Injection{{Inject: at(-1), InPlace: at(0), Undo: at(10), Undone: at(11)}}}
}

func read(t *testing.T, run *record.Run, events ...record.Event) *Timeline {
	t.Helper()
	dir := record.Dir(t.TempDir())
	w, err := dir.NewWriter(run, nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, e := range events {
		w.Write(e)
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	timeline, err := Read(dir, run)
	if err != nil {
		t.Fatal(err)
	}
	return timeline
}

func TestEveryKindOfEvent(t *testing.T) {
	request := func(second int, outcome agent.Outcome) record.Event {
		return record.Event{At: at(second), From: "a", Request: &agent.Request{Outcome: outcome}}
	}
	claim := func(second int, node string, present bool) record.Event {
		return record.Event{At: at(second), From: node, Claim: &agent.Claim{Present: present, MAC: node[:1]}}
	}
	timeline := read(t, faulted(),
		claim(-2, "east", false), claim(-2, "west", true), claim(6, "east", true), claim(13, "west", false),
		record.Event{At: at(-2), Lease: new("west")}, record.Event{At: at(-1), Lease: new("west")},
		record.Event{At: at(5), Lease: new("east")}, record.Event{At: at(12), Lease: new("")},
		request(-2, agent.OK), request(-1, agent.OK), request(1, agent.Timeout), request(2, agent.Timeout), request(3, agent.Reset),
		request(8, agent.OK), request(15, agent.OK), request(16, agent.Timeout),
		record.Event{At: at(7), ARP: &agent.ARP{MAC: "e"}}, record.Event{At: at(12), ARP: &agent.ARP{MAC: "w"}},
		record.Event{At: at(-2), Endpoints: &[]string{"east"}}, record.Event{At: at(2), Endpoints: &[]string{"east"}},
		record.Event{At: at(3), Endpoints: &[]string{}}, record.Event{At: at(14), From: "pod", Restarts: 2},
		record.Event{At: at(9), From: "Node/west", Event: "NodeNotReady"}, record.Event{At: at(4), From: "east", Log: "elected"},
	)
	var got strings.Builder
	for _, e := range timeline.Entries {
		fmt.Fprintf(&got, "\n%v %s %s: %s", e.At, e.Kind, e.From, e.Text)
	}
	const want = `
-2s claim west: has the VIP on its interface
-2s lease : held by west
-2s endpoints : 1 replica ready, on east
-2s mark : the lab is at rest
-2s ok a: 2 requests succeeded, for 3.000s
-1s mark : injecting the fault
0s mark : the fault is in place
1s failed a: 3 requests failed (reset 1, timeout 2), for 7.000s
3s endpoints : no replica is ready
4s log east: elected
5s lease : held by east, 6.000s after west last renewed it
6s claim east: has the VIP on its interface
6s double : east and west claim the VIP, for 7.000s
7s arp : the VIP is at east
8s ok a: 2 requests succeeded, for 7.000s
9s event Node/west: NodeNotReady
10s mark : undoing the fault
11s mark : the fault is undone
12s lease : held by nobody, 7.000s after east last renewed it
12s arp : the VIP is at west
13s claim west: no longer has the VIP
14s restart pod: restart number 2
15s mark : the run ends`
	if got.String() != want {
		t.Errorf("got%s\nwant%s", &got, want)
	}
	const s = time.Second
	if want := []Span{
		{From: -2 * s, To: 5 * s, Label: "west"}, {From: 5 * s, To: 12 * s, Label: "east", Moved: true},
		{From: 12 * s, To: 15 * s, Label: "nobody", Failed: true, Moved: true},
	}; !slices.Equal(timeline.Lease, want) {
		t.Errorf("the Lease is %v, want %v", timeline.Lease, want)
	}
	if got, want := fmt.Sprint(timeline.Claims), "[{east [{6s 15s east false true false 0}] [] []} {west [{-2s 13s west false false false 0}] [] []}]"; got != want {
		t.Errorf("the claims are %s, want %s", got, want)
	}
}

func TestARunWithoutAFault(t *testing.T) {
	if timeline := read(t, &record.Run{Name: "r"}); timeline.Faulted || len(timeline.Entries) > 0 {
		t.Errorf("a run that never came to rest has %+v", timeline)
	}
	timeline := read(t, &record.Run{Name: "r", Marks: record.Marks{Start: at(5)}}, record.Event{At: at(7), Log: "x"})
	if timeline.Faulted || timeline.Entries[1].At != 2*time.Second {
		t.Errorf("a run that only started has %+v", timeline)
	}
}

func TestAChattyLogCrowdsNothingOut(t *testing.T) {
	events := slices.Repeat([]record.Event{{At: at(1), Log: "again"}}, mostOfAKind+7)
	timeline := read(t, faulted(), append(events, record.Event{At: at(2), Lease: new("east")})...)
	if timeline.Omitted != 7 || len(timeline.Lease) != 1 {
		t.Errorf("%d entries are omitted, and the Lease is %v", timeline.Omitted, timeline.Lease)
	}
}

func TestInjectionsAndDoubleClaims(t *testing.T) {
	run := faulted()
	run.Injections = []record.Injection{
		{Inject: at(-1), InPlace: at(0), Undo: at(3), Undone: at(4), Unreachable: []string{"west"}},
		{Inject: at(6), InPlace: at(7), Undo: at(10), Undone: at(11), Unreachable: []string{"west"}},
	}
	timeline := read(t, run,
		record.Event{At: at(-2), From: "west", Claim: &agent.Claim{Present: true, MAC: "w"}},
		record.Event{At: at(2), From: "east", Claim: &agent.Claim{Present: true, MAC: "e"}})
	if got := fmt.Sprint(timeline.Faults, timeline.Doubles); got !=
		"[{0s 3s  false false false 0} {7s 10s  false false false 0}] [{3s 6s east and west true false false 0} {10s 15s east and west true false false 0}]" {
		t.Errorf("got %s", got)
	}
	if !slices.Contains(timeline.Entries, Entry{At: 7 * time.Second, Kind: Mark, Text: "the fault is in place (2 of 2)"}) {
		t.Errorf("got %v", timeline.Entries)
	}
}

func TestAScenarioNamesEachFault(t *testing.T) {
	run := faulted()
	run.Injections = []record.Injection{
		{Step: 0, Fault: "crash", Inject: at(-1), InPlace: at(0), Undo: at(2), Undone: at(3)},
		{Step: 1, Fault: "latency", Inject: at(1), InPlace: at(1), Undo: at(10), Undone: at(11)},
		{Step: 0, Fault: "crash", Inject: at(4), InPlace: at(5), Undo: at(6), Undone: at(7)},
	}
	timeline := read(t, run)
	var got strings.Builder
	for _, e := range timeline.Entries {
		fmt.Fprintf(&got, "\n%v %s", e.At, e.Text)
	}
	const want = `
-2s the lab is at rest
-1s injecting crash (1 of 2)
0s crash is in place (1 of 2)
1s injecting latency
1s latency is in place
2s undoing crash (1 of 2)
3s crash is undone (1 of 2)
4s injecting crash (2 of 2)
5s crash is in place (2 of 2)
6s undoing crash (2 of 2)
7s crash is undone (2 of 2)
10s undoing latency
11s latency is undone
15s the run ends`
	if got.String() != want {
		t.Errorf("got%s\nwant%s", &got, want)
	}
	if got := fmt.Sprint(timeline.Steps); got != "[{crash [{0s 2s crash false false false 0} {5s 6s crash false false false 0}] [] []} {latency [{1s 10s latency false false false 0}] [] []}]" {
		t.Errorf("the lanes are %s", got)
	}
}
