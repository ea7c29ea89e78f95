package timeline

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"vlab/internal/agent"
	"vlab/internal/record"
)

func TestBriefFoldsFlickerClientsAndBursts(t *testing.T) {
	run := faulted()
	run.Settle, run.Marks.Inject, run.Injections[0].Inject = 2*time.Second, at(0), at(0)
	var events []record.Event
	for _, client := range []string{"client1", "client2", "newcomer"} {
		for i := -20; i < 150; i++ {
			r := &agent.Request{Outcome: agent.OK}
			if 0 <= i && i < 40 || 40 <= i && i < 90 && i%2 == 1 {
				r.Outcome = agent.Timeout
			}
			events = append(events, record.Event{At: at(0).Add(time.Duration(i) * 100 * time.Millisecond), From: client, Request: r})
		}
	}
	for second := range 12 {
		mac := "w"
		if second >= 4 && second != 6 && second != 8 {
			mac = "no node's"
		}
		events = append(events,
			record.Event{At: at(second), ARP: &agent.ARP{MAC: mac}}, record.Event{At: at(second), From: "west", Log: "chatter"},
			record.Event{At: at(second + 1), CPU: &agent.CPU{Over: time.Second, Busy: min(float64(second)/10, 1)}})
	}
	for n := range 3 {
		events = append(events, record.Event{At: at(12 + n), From: "pod", Restarts: n + 1})
	}
	var got strings.Builder
	for _, e := range read(t, run, events...).Brief {
		fmt.Fprintf(&got, "\n%v %s %s: %s", e.At, e.Kind, e.From, e.Text)
	}
	const want = `
-2s mark : the lab is at rest
0s mark : the fault is in place
0s failed 2 clients: 80 requests failed (timeout), for 4.000s
0s failed newcomer: 40 requests failed (timeout), for 4.000s
4s arp : the VIP is at no node's
4s failed 2 clients: 50% of 100 requests failed (timeout), for 5.000s
4s failed newcomer: 50% of 50 requests failed (timeout), for 5.000s
6s arp : the VIP is at west
9s arp : the VIP is at no node's, after 2 more changes
9s ok 2 clients: 120 requests succeeded, for 5.900s
9s ok newcomer: 60 requests succeeded, for 5.900s
10s cpu : the host's CPUs were 100% busy, for 2.000s
10s mark : undoing the fault
11s mark : the fault is undone
12s restart pod: restart number 1, and 2 more like it up to +14.000s
15s mark : the run ends`
	if got.String() != want {
		t.Errorf("got%s\nwant%s", &got, want)
	}
}

func TestALongRunStaysSmallAndHidesNeitherFailuresNorRetries(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	kinds := []agent.Request{{Outcome: agent.OK}, {Outcome: agent.OK, Retried: make([]agent.Try, 1)}, {Outcome: agent.Reset}}
	c := client{settle: 2 * time.Second}
	var sent []int
	for range 3000 {
		kind := random.IntN(len(kinds))
		for range 1 + random.IntN(40) {
			c.see(time.Duration(len(sent))*100*time.Millisecond, kinds[kind])
			sent = append(sent, kind)
		}
	}
	if c.finish(); len(c.stretches) != mostStretches {
		t.Errorf("%d stretches", len(c.stretches))
	}
	for _, s := range c.stretches {
		var counts [3]int
		for _, kind := range sent[:s.requests()] {
			counts[kind]++
		}
		if span := s.span(); s.retried != counts[1] || s.outcomes[agent.Reset] != counts[2] || span.Failed != (counts[2] > 0) {
			t.Fatalf("%+v stands for %v", s, counts)
		}
		sent = sent[s.requests():]
	}
	if len(sent) > 0 {
		t.Errorf("%d requests are lost", len(sent))
	}
}
