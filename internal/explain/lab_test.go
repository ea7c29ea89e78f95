package explain

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"vlab/internal/agent"
	"vlab/internal/judge"
	"vlab/internal/record"
	"vlab/schema"
)

// after is the time so many seconds after the fault.
func after(seconds float64) agent.Time {
	return agent.Time(time.Hour).Add(time.Duration(seconds * float64(time.Second)).Round(time.Microsecond))
}

// story is a made-up run. Its fault lasts from 0 to 60 s. The VIP starts on west, and east and west have a replica each.
type story struct {
	record.Run
	cell, balancer map[string]string
	events         []record.Event
}

const onEast, onWest = "10.0.0.1", "10.0.0.2"

func newStory(fault string) *story {
	in := record.Injection{Fault: fault, Inject: after(0), InPlace: after(0), Undo: after(60), Undone: after(60)}
	s := &story{
		Run: record.Run{
			Environment: schema.Addr{Type: "kube_vip", Name: "lb"}, Holder: "west", HolderMAC: "w", Settle: 2 * time.Second, ARPInterval: 3 * time.Second,
			Groups: []record.Group{{Settle: 2 * time.Second, Timeout: time.Second}}, Injections: []record.Injection{in},
			Marks: record.Marks{Start: after(-3), Inject: in.Inject, InPlace: in.InPlace, Undo: in.Undo, Undone: in.Undone, End: after(70)},
		},
		cell:     map[string]string{"clients.every": "100ms", "clients.timeout": "1s", "clients.from": `"outside"`},
		balancer: map[string]string{"lease_duration": "5s", "retry_period": "1s", "arp_interval": "3s"},
	}
	return s.claim(-3, "west", true).claim(-3, "east", false).lease(-3, "west").lease(-0.5, "west").endpoints(-3, onEast, onWest).rules(-3, onEast, onWest)
}

func (s *story) add(seconds float64, e record.Event) *story {
	e.At = after(seconds)
	s.events = append(s.events, e)
	return s
}

func (s *story) with(change func(*story)) *story { change(s); return s }

func (s *story) cutOff() *story {
	s.Injections[0].Unreachable, s.Injections[0].Moves = []string{"west"}, true
	return s
}

func (s *story) hit(replicas ...string) *story {
	s.Injections[0].Replicas = replicas
	return s
}

// then adds a second fault, from 1 s after the first.
func (s *story) then(fault string, to float64, replicas ...string) *story {
	s.Injections = append(s.Injections, record.Injection{
		Step: 1, Fault: fault, Inject: after(1), InPlace: after(1), Undo: after(to), Undone: after(to), Replicas: replicas,
	})
	return s
}

func (s *story) lease(at float64, holder string) *story {
	return s.add(at, record.Event{Lease: &holder})
}

func (s *story) claim(at float64, node string, present bool) *story {
	return s.add(at, record.Event{From: node, Claim: &agent.Claim{Present: present, MAC: node[:1]}})
}

func (s *story) announce(at float64) *story {
	return s.add(at, record.Event{ARP: &agent.ARP{MAC: "e"}})
}

// takeover has east win the Lease at a time, and add the address half a second later.
func (s *story) takeover(at float64) *story {
	return s.lease(at, "east").claim(at+0.5, "east", true).claim(max(at, 10), "west", false)
}

func (s *story) endpoints(at float64, addresses ...string) *story {
	return s.add(at, record.Event{Endpoints: &addresses, Addresses: &addresses})
}

func (s *story) rules(at float64, addresses ...string) *story {
	return s.add(at, record.Event{From: "east", Rules: &addresses})
}

func (s *story) route(at float64, hops ...string) *story {
	return s.add(at, record.Event{NextHops: &hops})
}

// down is a time in which each so-manyth request fails.
type down struct {
	from, to float64
	each     int
}

// client sends ten requests a second.
func (s *story) client(name string, downs ...down) *story {
	s.Clients = append(s.Clients, name)
	for i := -30; i <= 700; i++ {
		sent, r := float64(i)/10, &agent.Request{Outcome: agent.OK, Took: time.Millisecond}
		if slices.ContainsFunc(downs, func(d down) bool { return d.from <= sent && sent < d.to && i%d.each == 0 }) {
			r.Outcome, r.Took = agent.Timeout, time.Second
		}
		s.add(sent, record.Event{From: name, Request: r})
	}
	return s
}

func (s *story) Events(_ *record.Run, see func(record.Event)) error {
	for _, e := range slices.SortedStableFunc(slices.Values(s.events), func(a, b record.Event) int { return int(a.At - b.At) }) {
		see(e)
	}
	return nil
}

func (s *story) judged(t *testing.T) judge.Cell {
	t.Helper()
	run, err := judge.Measure(&s.Run, s)
	if err != nil || run.Void != "" {
		t.Fatalf("the run is void: %s, %v", run.Void, err)
	}
	address := schema.Addr{Type: "cell", Name: "x"}
	inputs := record.Inputs{address.String(): s.cell, s.Environment.String(): s.balancer}
	return judge.Judge(&record.Series{Address: address, Environments: []schema.Addr{s.Environment}, Inputs: inputs, Runs: 1}, []judge.Run{run})
}

// outline has the name, length, loss and setting of each stage.
func outline(o Outage) string {
	var stages []string
	for _, s := range o.Stages {
		stages = append(stages, strings.TrimSpace(fmt.Sprintf("%s %v %s %s", s.Name, s.Length, s.Loss, s.Setting.Name)))
	}
	return strings.Join(stages, ", ")
}
