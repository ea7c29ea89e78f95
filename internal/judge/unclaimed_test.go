package judge

import (
	"testing"
	"time"
)

func TestUnclaimed(t *testing.T) {
	for name, test := range map[string]struct {
		cutOff, auto bool
		events       listed
		want         Value
	}{
		"nothing moves":             {},
		"a handover":                {events: listed{claim(0, "west", false), claim(1.5, "east", true)}, want: Value{Number: 1.5}},
		"an overlap":                {events: listed{claim(5, "east", true), claim(6, "west", false)}},
		"the longer of two":         {events: listed{claim(1, "west", false), claim(2, "west", true), claim(22, "west", false), claim(25, "east", true)}, want: Value{Number: 3}},
		"a holder that is cut off":  {cutOff: true, events: listed{claim(6, "east", true), claim(23, "west", false)}, want: Value{Number: 6.02}},
		"its kernel answers ARP on": {cutOff: true, events: listed{answer(-3, "w", true), claim(6, "east", true), answer(6.05, "e", true), claim(23, "west", false), answer(22.95, "w", false)}, want: Value{Number: 6.02}},
		"an address that is deaf":   {events: listed{answer(-3, "w", true), answer(1, "w", false), answer(9, "w", true)}, want: Value{Number: 7.8}},
		"deaf, but announced":       {events: listed{answer(-3, "w", true), answer(1, "w", false), arp(2, "w"), arp(5, "w"), arp(8, "w"), answer(9, "w", true)}, want: Value{Number: 3}},
		"through a fixed hold":      {events: listed{claim(6, "west", false), claim(22, "east", true)}, want: Value{Number: 16}},
		"until vlab gave up":        {auto: true, events: listed{claim(6, "west", false), claim(22, "east", true)}, want: Value{Missing: "no node answered for the VIP when vlab ended the fault, after 20 s"}},
		"to the end":                {events: listed{claim(25, "west", false)}, want: Value{Missing: "no node answered for the VIP when the run ended"}},
	} {
		run := sample()
		if run.AutoHold = test.auto; test.cutOff {
			run.Injections[0].Unreachable = []string{"west"}
		}
		if got := amidClients(t, run, append(listed{claim(-3, "west", true), claim(-3, "east", false)}, test.events...)...)["unclaimed"]; got != test.want {
			t.Errorf("%s: got %+v, want %+v", name, got, test.want)
		}
	}
	if got := amidClients(t, sample())["unclaimed"]; got.Missing == "" {
		t.Errorf("with no report from any node: %+v", got)
	}
}

func TestBlackout(t *testing.T) {
	// With a long timeout, what was sent from 2 s on is answered at 9 s.
	patient := clients(nil, nil)
	for _, e := range patient {
		if e.At >= at(2) && e.At < at(9) {
			e.Request.Took = at(9).Sub(e.At)
		}
		if e.At >= at(8) && e.At < at(9) {
			e.Request.Took += time.Second
		}
	}
	for name, test := range map[string]struct {
		events           listed
		blackout, outage float64
	}{
		"no failure":             {clients(nil, nil), 0, 0},
		"a total loss":           {clients(gaps{{0, 7}}, nil), 7, 7},
		"a partial loss":         {clients(gaps{{0, 0.2}, {0.5, 0.8}, {1, 1.1}, {2, 2.1}}, nil), 0.3, 2.1},
		"in the heal":            {clients(gaps{{0, 1}}, gaps{{22, 25}}), 3, 1},
		"requests that wait out": {patient, 7, 0},
	} {
		got := measure(t, sample(), test.events).Metrics
		if got["blackout"] != (Value{Number: test.blackout}) || got["outage"] != (Value{Number: test.outage}) {
			t.Errorf("%s: blackout %+v and outage %+v, want %v and %v", name, got["blackout"], got["outage"], test.blackout, test.outage)
		}
	}
}
