package judge

import (
	"strings"
	"testing"

	"vlab/internal/record"
)

// endpoints and rules take a letter for each replica's address.
func endpoints(seconds float64, replicas string) record.Event {
	return record.Event{At: at(seconds), Addresses: new(strings.Split(replicas, ""))}
}

func rules(seconds float64, node, replicas string) record.Event {
	return record.Event{At: at(seconds), From: node, Rules: new(strings.Split(replicas, ""))}
}

// amidClients measures events in a run whose requests all succeed.
func amidClients(t *testing.T, run *record.Run, events ...record.Event) map[string]Value {
	t.Helper()
	return measure(t, run, append(clients(nil, nil), events...)).Metrics
}

func TestEndpointRemoval(t *testing.T) {
	const stayed = "a replica that the fault hit stayed an endpoint"
	for name, test := range map[string]struct {
		hit      string
		cutShort bool
		events   listed
		want     Value
	}{
		"one replica":            {hit: "a", events: listed{endpoints(3, "bc"), endpoints(5, "bcd")}, want: Value{Number: 3}},
		"the last of two":        {hit: "ab", events: listed{endpoints(3, "bc"), endpoints(5, "c")}, want: Value{Number: 5}},
		"one after the other":    {hit: "ab", events: listed{endpoints(3, "bc"), endpoints(4, "abc"), endpoints(6, "ac")}, want: Value{Number: 6}},
		"none is left":           {hit: "abc", events: listed{endpoints(2, "")}, want: Value{Number: 2}},
		"during the injection":   {hit: "a", events: listed{endpoints(-0.01, "bc")}},
		"before the fault":       {hit: "a", events: listed{endpoints(-2, "bc"), endpoints(-1, "abc")}, want: Value{Missing: stayed}},
		"another one leaves":     {hit: "a", events: listed{endpoints(3, "ab")}, want: Value{Missing: stayed}},
		"rules are no endpoints": {hit: "a", events: listed{rules(3, "east", "bc")}, want: Value{Missing: stayed}},
		"after vlab gave up":     {hit: "a", cutShort: true, events: listed{endpoints(21, "bc")}, want: Value{Missing: stayed + " while the fault lasted"}},
		"in a gap of the watch":  {hit: "a", events: listed{caughtUp(9), endpoints(9.01, "bc")}, want: blurred("the replica left")},
		"none was hit":           {events: listed{endpoints(3, "")}, want: Value{Missing: "the fault hit no replica"}},
	} {
		run := sample()
		run.Injections[0].Replicas, run.CutShort = strings.Split(test.hit, ""), test.cutShort
		if got := amidClients(t, run, append(listed{endpoints(-3, "abc")}, test.events...)...)["endpoint_removal"]; got != test.want {
			t.Errorf("%s: got %+v, want %+v", name, got, test.want)
		}
		if got := strings.Join(run.Injections[0].Replicas, ""); got != test.hit {
			t.Errorf("%s: measuring changed the record's replicas to %q", name, got)
		}
	}
}

func TestPropagation(t *testing.T) {
	both := func(seconds float64, replicas string) listed {
		return listed{rules(seconds, "east", replicas), rules(seconds, "west", replicas)}
	}
	unchanged := Value{Missing: "no rule had to change"}
	for name, test := range map[string]struct {
		endpoints, rules listed
		want             Value
	}{
		"the last node":         {listed{endpoints(1, "b")}, listed{rules(1.1, "west", "b"), rules(1.4, "east", "b")}, Value{Number: 0.4}},
		"a new replica":         {listed{endpoints(1, "abc")}, both(1.2, "abc"), Value{Number: 0.2}},
		"the slowest change":    {listed{endpoints(1, "b"), endpoints(5, "bc")}, append(both(1.7, "b"), both(5.1, "bc")...), Value{Number: 0.7}},
		"two in one sync":       {listed{endpoints(1, "b"), endpoints(1.5, "bc")}, both(2, "bc"), Value{Number: 1}},
		"the same one again":    {listed{endpoints(1, "b"), endpoints(3, "ab")}, append(both(1.1, "b"), both(3.6, "ab")...), Value{Number: 0.6}},
		"the rules come first":  {listed{endpoints(1, "b")}, both(0.99, "b"), Value{}},
		"a node lags for good":  {listed{endpoints(1, "b")}, listed{rules(1.1, "east", "b")}, Value{Missing: `the rules of "west" did not follow`}},
		"over before a sync":    {listed{endpoints(1, "b"), endpoints(1.2, "ab")}, nil, Value{}},
		"a later removal":       {listed{endpoints(1, "b"), endpoints(1.2, "ab"), endpoints(9, "b")}, both(9.3, "b"), Value{Number: 0.3}},
		"followed in the heal":  {listed{endpoints(19, "b")}, both(22, "b"), Value{Number: 3}},
		"in a gap of the watch": {listed{endpoints(4, "b"), caughtUp(4.01)}, both(1, "b"), blurred("the endpoints changed")},
		"rules that cannot be read": {
			listed{endpoints(1, "b")}, append(both(1.1, "b"), record.Event{At: at(-3), From: "north", Unreadable: "no such table"}),
			Value{Missing: `the rules of "north" could not be read`},
		},
		"rules in an unknown form": {
			listed{endpoints(1, "b")}, append(both(1.1, "b"), rules(-3, "north", "")), Value{Missing: `the rules of "north" never had a replica`},
		},
		"another order":       {listed{endpoints(1, "ba")}, nil, unchanged},
		"no endpoint is left": {listed{endpoints(1, "")}, nil, unchanged},
		"before the fault":    {listed{endpoints(-2, "b")}, both(-1, "b"), unchanged},
		"after the undo":      {listed{endpoints(21, "b")}, both(22, "b"), unchanged},
	} {
		events := append(append(both(-3, "ab"), endpoints(-3, "ab")), append(test.endpoints, test.rules...)...)
		if got := amidClients(t, sample(), events...)["propagation"]; got != test.want {
			t.Errorf("%s: got %+v, want %+v", name, got, test.want)
		}
	}
}

func TestPropagationInEachFamily(t *testing.T) {
	ready := func(seconds float64, ips ...string) record.Event {
		return record.Event{At: at(seconds), Addresses: &ips}
	}
	ruled := func(seconds float64, ips ...string) record.Event {
		return record.Event{At: at(seconds), From: "east", Rules: &ips}
	}
	for name, test := range map[string]struct {
		events listed
		want   Value
	}{
		"IPv6 follows later": {listed{ruled(-3, "a", "b", "::a", "::b"), ready(1, "b", "::b"), ruled(1.1, "b", "::a", "::b"), ruled(3, "b", "::b")}, Value{Number: 2}},
		"IPv6 has no rules":  {listed{ruled(-3, "a", "b"), ready(1, "b", "::b"), ruled(1.1, "b")}, Value{Missing: `the rules of "east" never had a replica`}},
		"IPv4 empties first": {listed{ruled(-3, "a", "b", "::a", "::b"), ready(1, "::a", "::b"), ready(1.01)}, Value{Missing: "no rule had to change"}},
	} {
		if got := amidClients(t, sample(), append(listed{ready(-3, "a", "b", "::a", "::b")}, test.events...)...)["propagation"]; got != test.want {
			t.Errorf("%s: got %+v, want %+v", name, got, test.want)
		}
	}
}

func TestRestarts(t *testing.T) {
	restart := func(seconds float64, pod string, count int) record.Event {
		return record.Event{At: at(seconds), From: pod, Restarts: count, Replica: pod != "kube-vip"}
	}
	for name, test := range map[string]struct {
		events listed
		want   float64
	}{
		"of all replicas":        {listed{restart(1, "a", 1), restart(2, "b", 1), restart(25, "a", 2)}, 3},
		"not of the earlier run": {listed{restart(1, "a", 7)}, 1},
		"before the fault":       {listed{restart(-1, "a", 1)}, 0},
		"of another pod":         {listed{restart(1, "kube-vip", 1)}, 0},
	} {
		if got := amidClients(t, sample(), test.events...)["restarts"]; got != (Value{Number: test.want}) {
			t.Errorf("%s: got %+v, want %v", name, got, test.want)
		}
	}
}

func TestTheAPIServerHasNoReplicas(t *testing.T) {
	run := sample()
	run.OfAPI = true
	got := amidClients(t, run)
	for _, metric := range []string{"endpoint_removal", "propagation", "restarts"} {
		if value, has := got[metric]; has {
			t.Errorf("%s = %+v", metric, value)
		}
	}
}
