package judge

import (
	"fmt"
	"math"
	"testing"
	"time"

	"vlab/internal/agent"
	"vlab/internal/record"
)

func TestTheHostDuringAPartOfARun(t *testing.T) {
	events := clients(nil, nil)
	events[30+120].Request.Late = 60 * time.Millisecond // at 12 s
	for end := -2.75; end <= 31; end += 0.25 {
		cpu := agent.CPU{Over: agent.CPUInterval, Busy: 0.2, Pressure: new(0.1)}
		if end > 10 && end <= 15 {
			cpu.Busy, cpu.Steal, cpu.Pressure = 1, 0.5, new(0.9)
		}
		if end > 22 && end < 24 { // the agent did not run
			continue
		} else if end == 24 {
			cpu.Over = 2 * time.Second
		}
		events = append(events, record.Event{At: at(end), CPU: &cpu})
	}
	conditions := measure(t, sample(), events).Conditions
	for from, want := range map[time.Duration]Host{
		2:  {Sampled: true, Busy: 0.2, Pressure: 0.1},
		11: {Sampled: true, Busy: 1, Steal: 0.5, Pressure: 0.9, Late: 60 * time.Millisecond},
		21: {Sampled: true, Busy: 0.2, Pressure: 0.1, Stalled: 1750 * time.Millisecond},
		40: {},
	} {
		got := conditions.Host(from*time.Second, (from+3)*time.Second)
		for _, share := range []*float64{&got.Busy, &got.Steal, &got.Pressure} {
			*share = math.Round(*share*1000) / 1000
		}
		if got != want {
			t.Errorf("from %d s the host was %+v, not %+v", from, got, want)
		}
	}
	if old := measure(t, sample(), clients(nil, nil)).Conditions.Host(0, time.Minute); old.Sampled {
		t.Errorf("a record without samples has %+v", old)
	}
}

func TestIncidentsInLogs(t *testing.T) {
	const none = IncidentKind(-1)
	for line, want := range map[string]IncidentKind{
		`E1231 23:10:01.123456       1 proxier.go:1553] "Failed to execute iptables-restore" err="exit status 4"`:         LoggedError,
		`W1231 23:10:01.123456       1 logging.go:55] [core] grpc: addrConn.createTransport failed to connect`:            LoggedWarning,
		`I1231 23:10:01.123456       1 leaderelection.go:1] "Renewed" err="ERROR level=error"`:                            none,
		`I1231 23:10:01.123456       1 proxier.go:776] "SyncProxyRules complete" ipFamily="IPv4" elapsed="1.204s"`:        SlowOperation,
		`I1231 23:10:01.123456       1 proxier.go:776] "SyncProxyRules complete" ipFamily="IPv4" elapsed="31.2ms"`:        none,
		`I1231 23:10:01.123456       1 trace.go:236] Trace[7]: "iptables restore" (31-Dec-2026) (total time: 2345ms):`:    SlowOperation,
		`I1231 23:10:01.123456       1 request.go:752] "Waited before sending request" delay="1.1s" reason="client-side"`: SlowOperation,
		`2026/12/31 23:10:01 WARN failed to send: network is down`:                                                        LoggedWarning,
		`2026/12/31 23:10:01 INFO layer 2 broadcaster starting`:                                                           none,
		`{"caller":"main.go:1","level":"error","msg":"failed to announce"}`:                                               LoggedError,
		`{"level":"info","msg":"no error"}`:                             none,
		`time="2026-12-31T23:10:01Z" level=fatal msg="lost leadership"`: LoggedError,
	} {
		in, ok := incidentOf(record.Event{Log: line})
		if ok != (want != none) || ok && in.Key.Kind != want {
			t.Errorf("%s gives %+v (%t)", line, in, ok)
		}
	}
}

func TestIncidentsAreCountedAndBounded(t *testing.T) {
	events := clients(nil, nil)
	for i := range 1000 {
		dial := fmt.Sprintf("E1231 23:10:01.%06d 1 a.go:1] dial tcp 192.0.2.%d:6443: no route", i, i%250)
		unique := fmt.Sprintf(`E1231 23:10:01.000000 1 a.go:1] "%c%c"`, 'g'+i%20, 'g'+i/20%20)
		events = append(events, record.Event{At: at(10 - float64(i)/100), From: "west", Log: dial}, record.Event{At: at(1), From: "west", Log: unique})
	}
	events = append(events,
		record.Event{At: at(2), From: "east", Source: record.KubeProxy, Log: `E1231 23:10:01.000000 1 a.go:1] "Sync failed"`},
		record.Event{At: at(3), From: "kube-system/coredns-66bc5c9577-x7k2p", Restarts: 1})
	got := measure(t, sample(), events).Conditions.Incidents
	if len(got) != 14 || got[0].Count != 1000 || got[0].At != 10*time.Millisecond || got[12].Key.Source != record.KubeProxy ||
		got[13].Key != (IncidentKey{Kind: Restart, Pattern: "kube-system/coredns"}) {
		t.Errorf("the incidents are %+v", got)
	}
}
