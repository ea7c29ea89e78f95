package bgp

import (
	"testing"
	"testing/synctest"
	"time"

	"vlab/internal/agent"
	"vlab/internal/balancer"
	"vlab/internal/kube"
	"vlab/internal/monitor"
	"vlab/internal/predict"
	"vlab/internal/record"
)

const ms, s = time.Millisecond, time.Second

func TestDetection(t *testing.T) {
	for name, test := range map[string]struct {
		Timers
		want predict.Span
	}{
		"the hold timer":        {Timers{Hold: 3 * s, Keepalive: s}, predict.Span{Low: 2 * s, Median: 2500 * ms, High: 3 * s}},
		"the router's is lower": {Timers{Hold: 600 * s, Keepalive: 60 * s}, predict.Span{Low: 180 * s, Median: 210 * s, High: 240 * s}},
		"BFD":                   {Timers{Hold: 3 * s, Keepalive: s, BFD: 300 * ms, Multiplier: 3}, predict.Span{Low: 600 * ms, Median: 750 * ms, High: 900 * ms}},
		"BFD is slower":         {Timers{Hold: 3 * s, Keepalive: s, BFD: 2 * s, Multiplier: 3}, predict.Span{Low: 2 * s, Median: 2500 * ms, High: 3 * s}},
		"either may be first":   {Timers{Hold: 3 * s, Keepalive: s, BFD: 900 * ms, Multiplier: 3}, predict.Between(1800*ms, 2700*ms)},
	} {
		if got := test.Detection(); got != test.want {
			t.Errorf("%s: got %v, want %v", name, got, test.want)
		}
	}
}

// everywhere is a Service that all nodes serve.
type everywhere struct{}

func (everywhere) Name() kube.Name        { return kube.Name{} }
func (everywhere) ServesFrom(string) bool { return true }
func (everywhere) Write(record.Event)     {}

func TestDriverFollowsTheRoutesOfBothFamilies(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := monitor.New(nil)
		m.Record(everywhere{}, monitor.Clock{Host: time.Now(), Agent: agent.Time(time.Hour)})
		d := &Driver{Env: balancer.Env{Monitor: m, Service: everywhere{}}, Timers: Timers{Hold: 9 * s, Keepalive: 3 * s}, Nodes: []string{"b", "a"}}
		route := func(ipv6 bool, nodes ...string) {
			m.See(monitor.Router, agent.Message{At: m.Now(), NextHops: &nodes, IPv6: ipv6})
			time.Sleep(s)
		}
		want := func(when string, got, want bool) {
			t.Helper()
			if got != want {
				t.Errorf("%s: got %t", when, got)
			}
		}
		want("settled without a route", d.Settled(time.Time{}) == nil, false)
		route(false, "a", "b")
		route(true, "a")
		want("settled with a node missing in IPv6", d.Settled(time.Time{}) == nil, false)
		route(true, "a", "b")
		want("settled at rest", d.Settled(time.Time{}) == nil, true)

		d.Record()
		fault := m.Now()
		time.Sleep(5 * s)
		undone := time.Now()
		want("settled while a session may run out", d.Settled(undone) == nil, false)
		time.Sleep(5 * s)
		want("settled after that", d.Settled(undone) == nil, true)

		route(false, "a")
		want("moved in IPv4 alone", d.Moved(fault) || d.Reachable([]string{"b"}) == nil, false)
		route(true, "a")
		want("moved in both", d.Moved(fault) && d.Reachable([]string{"b"}) == nil, true)
		want("settled before the node is back", d.Settled(undone) == nil, false)

		var run record.Run
		if err := d.CheckFailover(t.Context(), &run); err != nil || len(run.Findings) != 1 || !run.Findings[0].Fatal {
			t.Errorf("with one next hop left: %+v, %v", run.Findings, err)
		}
	})
}

func TestAFrozenSpeakerMayBeKilledFirst(t *testing.T) {
	for hold, banded := range map[time.Duration]bool{9 * s: true, 90 * s: false} {
		timers := Timers{Hold: hold, Keepalive: hold / 3}
		m := timers.Freeze(predict.Situation{Balancer: timers, Holder: true, Candidates: 1})
		if _, ok := m.Bands["takeover"]; ok != banded || m.Longest < hold {
			t.Errorf("with a hold time of %s: %+v", hold, m)
		}
	}
}
