package explain

import (
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"vlab/internal/agent"
	"vlab/internal/judge"
	"vlab/internal/record"
)

const usualMove = "detection 4.5s total lease_duration, election 1.5s total retry_period, address 500ms total, announcement 1.5s total arp_interval"

// lostHolder has the VIP announced by east after 8 s.
func lostHolder() *story { return newStory("link_down").cutOff().takeover(6).announce(8) }

// lostReplica has Kubernetes give up on west after 50 s.
func lostReplica(s *story) *story {
	return s.hit(onWest).add(49.9, record.Event{From: "west", Ready: new(false)}).endpoints(50, onEast).rules(50.5, onEast)
}

func rollout() *story {
	return newStory("rolling_update").hit(onEast, onWest).endpoints(5, onEast, "3").rules(5.5, onEast, "3").endpoints(7, "3", "4").rules(7.5, "3", "4").
		client("a", down{5, 5.5, 2}, down{7, 7.5, 2})
}

func twoReplicas(s *story) {
	s.cell["workload.replicas"], s.cell["workload.traffic_policy"], s.cell["clients.connection"] = "2", `"Cluster"`, `"new"`
	s.cell["workload.readiness.period"], s.cell["workload.readiness.failure_threshold"] = "1s", "3"
}

func held(s *story) { s.Groups[0].Held = true }

func routed(s *story) {
	s.Routed, s.balancer["bgp.hold_time"] = true, "3s"
	s.events = slices.DeleteFunc(s.events, func(e record.Event) bool { return e.Lease != nil })
}

func TestStages(t *testing.T) {
	ended := func(outcome agent.Outcome) record.Event {
		return record.Event{From: "a", Connection: &agent.Connection{Ended: outcome}}
	}
	for name, test := range map[string]struct {
		story *story
		want  string
	}{
		"no failure":    {lostHolder().client("a"), ""},
		"a lost holder": {lostHolder().client("a", down{0, 8, 1}), usualMove},
		"the client's next request": {
			newStory("link_down").cutOff().takeover(6).announce(7.95).client("a", down{0, 8, 1}),
			strings.Replace(usualMove, "announcement 1.5s", "announcement 1.45s", 1) + ", client 50ms total clients.every",
		},
		"failures after the announcement": {lostHolder().client("a", down{0, 12, 1}), usualMove + ", unexplained 4s total"},
		"a late announcement": {
			newStory("link_down").cutOff().takeover(6).announce(18).client("a", down{0, 18, 1}),
			"detection 4.5s total lease_duration, election 1.5s total retry_period, address 500ms total, announcement 3.5s total arp_interval, announcement 8s total",
		},
		"a late election": {
			newStory("link_down").cutOff().takeover(20).announce(21).client("a", down{0, 21, 1}),
			"detection 4.5s total lease_duration, election 4.5s total retry_period, election 11s total, address 500ms total, announcement 500ms total arp_interval",
		},
		"a replica on the holder": {
			lostReplica(lostHolder()).client("a", down{0, 8, 1}, down{8, 50.5, 2}),
			usualMove + ", endpoint_removal 42s partial node-monitor-grace-period, rules 500ms partial minSyncPeriod",
		},
		"a lost replica that nobody is sent to": {lostReplica(lostHolder()).client("a", down{0, 9, 1}), usualMove + ", unexplained 1s total"},
		"clients on nodes need no holder": {
			lostReplica(lostHolder()).with(func(s *story) { s.cell["clients.from"] = `"nodes"` }).client("a", down{0, 50, 1}),
			"endpoint_removal 50s total node-monitor-grace-period",
		},
		"a harmless handover": {
			newStory("handover").lease(0, "").takeover(4).announce(6).client("a", down{1, 2, 1}), "unexplained 1s total",
		},
		"a handover without forwarding": {
			newStory("handover").lease(0, "").takeover(2).announce(3).client("a", down{0, 3, 1}),
			"election 2s total retry_period, address 500ms total, announcement 500ms total arp_interval",
		},
		"a lost next hop": {
			newStory("link_down").cutOff().with(routed).route(-3, "east", "west").route(2.5, "east").client("a", down{0, 2.5, 2}),
			"detection 2.5s partial bgp.hold_time",
		},
		"an election under BGP": {
			newStory("link_down").cutOff().with(routed).lease(-0.5, "west").lease(6, "east").
				route(-3, "west").route(7, "east", "west").route(9, "east").client("a", down{0, 7, 1}, down{7, 8.9, 2}),
			"detection 4.5s total lease_duration, election 1.5s total retry_period, announcement 1s total, detection 1.9s partial bgp.hold_time",
		},
		"a failing probe": {
			newStory("blackhole").hit(onWest).endpoints(3, onEast).rules(3.5, onEast).client("a", down{0, 3.5, 2}),
			"endpoint_removal 3s partial workload.readiness, rules 500ms partial minSyncPeriod",
		},
		"a frozen kubelet": {
			newStory("cannot_serve").hit(onWest).with(twoReplicas).endpoints(13, onEast).rules(13.1, onEast).client("a", down{0, 13.1, 2}),
			"endpoint_removal 5s partial workload.readiness, endpoint_removal 8s partial, rules 100ms total minSyncPeriod",
		},
		"a patched selector": {
			newStory("service_update").hit(onEast, onWest).endpoints(0).rules(0.1).endpoints(60, onEast, onWest).rules(61, onEast, onWest).client("a", down{0.1, 61, 1}),
			"fault 59.9s total fault.hold, rules 1s total minSyncPeriod",
		},
		"a patched selector beside a slow node": {
			newStory("latency").hit(onWest).then("service_update", 5).endpoints(1).rules(1).endpoints(5, onEast, onWest).rules(5, onEast, onWest).client("a", down{1, 5, 1}),
			"fault 4s total fault.hold",
		},
		"a dead connection beside a slow node": {
			newStory("latency").then("silent_peer", 60, onWest).with(held).add(7, ended(agent.Timeout)).client("a", down{1, 7, 1}).client("newcomer"),
			"client 6s total clients.tcp_user_timeout",
		},
		"a lost holder on a lossy network": {
			lostHolder().then("packet_loss", 20).client("a", down{0, 8, 1}, down{8, 20, 3}), usualMove + ", fault 11.9s partial fault.hold",
		},
		"all replicas stop": {
			newStory("pod_delete").hit(onEast, onWest).endpoints(0, onEast).endpoints(0.1).endpoints(6, "3").rules(6.5, "3").client("a", down{0, 1, 2}, down{1, 6.5, 1}),
			"restart 1s partial workload.replicas, restart 5s total workload.replicas, rules 500ms total minSyncPeriod",
		},
		"a frozen kube-proxy": {
			newStory("pod_delete").hit(onWest).endpoints(0, onEast).rules(5.1, onEast).client("a", down{0, 5.1, 2}),
			"rules 1.6s partial workload.pre_stop, rules 3.5s partial",
		},
		"the only replica": {
			newStory("crash").hit(onEast, onWest).endpoints(1).rules(1).endpoints(4, onWest).rules(4.5, onWest).client("a", down{0, 4.5, 1}),
			"restart 4s total workload.replicas, rules 500ms total minSyncPeriod",
		},
		"a rollout": {rollout(), "rules 500ms partial workload.pre_stop, pause 1.5s none, rules 500ms partial workload.pre_stop"},
		"a successor that drops the address, beside a lost replica": {
			lostReplica(lostHolder()).claim(20, "east", false).claim(30, "east", true).client("a", down{0, 8, 1}, down{8, 50, 2}, down{20, 30, 1}),
			usualMove + ", endpoint_removal 12s partial node-monitor-grace-period, unclaimed 10s total, endpoint_removal 19.9s partial node-monitor-grace-period",
		},
		"more failures than a lost replica explains": {
			lostReplica(lostHolder()).with(twoReplicas).client("a", down{0, 50, 1}), usualMove + ", unexplained 42s total",
		},
		"as many failures as a lost replica explains": {
			lostReplica(lostHolder()).with(twoReplicas).client("a", down{0, 8.5, 1}, down{8, 50, 2}), usualMove + ", endpoint_removal 41.9s partial node-monitor-grace-period",
		},
		"a held connection": {
			lostReplica(lostHolder()).with(held).add(13, ended(agent.Reset)).client("a", down{0, 13, 1}).client("newcomer", down{0, 8, 1}, down{8, 50, 2}),
			usualMove + ", client 5s total clients.tcp_user_timeout",
		},
		"a held connection outlasts its endpoint": {
			newStory("blackhole").hit(onWest).with(held).endpoints(3, onEast).rules(3, onEast).add(9, ended(agent.Timeout)).
				client("a", down{0, 9, 1}).client("newcomer", down{0, 3, 2}),
			"client 9s total clients.tcp_user_timeout",
		},
		"a held connection that stalls by itself": {
			newStory("none").with(held).client("a", down{3, 5, 1}).client("newcomer"), "unexplained 2s total",
		},
		"a pool":                      {lostHolder().client("a", down{0, 10, 1}).client("newcomer", down{0, 8, 1}), usualMove + ", client 2s total clients.timeout"},
		"a pool, and a newcomer too":  {lostHolder().client("a", down{0, 10, 1}).client("newcomer", down{0, 11, 1}), usualMove + ", unexplained 2s total"},
		"a fault that costs requests": {newStory("dns_blackhole").client("a", down{0, 60, 1}), "fault 1m0s total fault.hold"},
		"a script until its undo":     {newStory("script").client("a", down{0, 60, 1}), "fault 1m0s total fault.hold"},
		"a script and a blip":         {newStory("script").client("a", down{5, 6, 1}), "unexplained 1s total"},
		"a recovery just in time": {
			newStory("none").client("a", down{1, 21, 1}).client("b", down{59, 68.1, 1}), "unexplained 20s partial",
		},
		"one client of two": {newStory("none").client("a", down{5, 6, 1}).client("b"), "unexplained 1s partial"},
	} {
		t.Run(name, func(t *testing.T) {
			if got := outline(OutageOf(test.story.judged(t), 0, "")); got != test.want {
				t.Errorf("got  %s\nwant %s", got, test.want)
			}
		})
	}
}

func TestSentences(t *testing.T) {
	gaveUp := func(s *story) { s.AutoHold, s.CutShort = true, true }
	brief := func(s *story) {
		s.Marks.Undo, s.Marks.Undone, s.Injections[0].Undo, s.Injections[0].Undone = after(2), after(2), after(2), after(2)
	}
	for want, s := range map[string]*story{
		"The clients lost no request during the fault.":                                                       newStory("none").client("a"),
		"The clients lost no request during the fault. After the undo, requests failed for 2s (heal_outage).": newStory("none").client("a", down{62, 64, 1}),
		"Requests failed for 8s, a total loss until east announced the VIP. " +
			"The longest wait, 4.5s, was for noticing the loss: see lease_duration = 5s.": lostHolder().client("a", down{0, 8, 1}),
		"Requests failed for 18s: 8s of total loss until east announced the VIP, then 10s of total loss with no cause in the record. " +
			"The longest wait, 10s, was unexplained.": lostHolder().client("a", down{0, 18, 1}),
		"Clients had not recovered in the 60 s that the fault lasted. Until then, requests failed for 60s, a total loss mostly while east did not announce the VIP, " +
			"longer than arp_interval explains. The longest wait, 53.5s, was for the announcement, which took longer than its timers allow.": newStory("link_down").
			cutOff().takeover(6).with(gaveUp).client("a", down{0, 61, 1}),
		"Requests failed for 2s, a total loss until the fault was undone. The whole wait was for noticing the loss: see lease_duration = 5s.": newStory("link_down").
			cutOff().with(brief).lease(3.4, "").takeover(4).client("a", down{0, 2, 1}),
		"Requests failed for 13s, a total loss until east announced the VIP. The longest wait, 7.5s, was for the election, which took longer than its timers allow. " +
			"In place meanwhile: link_down and process_freeze of etcd.": newStory("link_down").
			cutOff().then("process_freeze of etcd", 11).takeover(12).announce(13).client("a", down{0, 13, 1}),
		"After the undo, the lab had not recovered after 10 s. During the fault, requests failed for 8s, a total loss until east announced the VIP.": lostHolder().
			client("a", down{0, 8, 1}, down{61, 71, 1}),
		"The clients lost no request during the fault. New connections failed for 1s (newcomer_outage).": newStory("none").client("a").client("newcomer", down{3, 4, 1}),
		"The clients lost no request during the fault. No node answered for the VIP for 3s (unclaimed).": newStory("none").
			claim(1, "west", false).claim(4, "west", true).client("a"),
		"Requests failed for 2.5s: 500ms of partial loss (60% of requests) until kube-proxy had updated the nodes' rules, then 1.5s without a failure, " +
			"then 500ms of partial loss (60% of requests) until kube-proxy had updated the nodes' rules. " +
			"The longest wait, 1s, was for updating the nodes' rules: see workload.pre_stop (not set).": rollout(),
	} {
		if got := OutageOf(s.judged(t), 0, "").Sentence(); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestEachGroupHasItsOwnStagesAndSettings(t *testing.T) {
	s := lostHolder().client("web.a", down{0, 8, 1}).client("pool.a", down{0, 10, 1}).client("pool.newcomer", down{0, 8, 1})
	s.Groups = []record.Group{{Name: "web", Settle: s.Settle}, {Name: "pool", Settle: s.Settle}}
	s.cell["clients.name"], s.cell["clients[1].name"], s.cell["clients[1].timeout"] = `"web"`, `"pool"`, "700ms"
	c := s.judged(t)
	if got := outline(OutageOf(c, 0, "web")); got != usualMove {
		t.Errorf("web has %s", got)
	}
	if o := OutageOf(c, 0, ""); o.Client != "pool.a" || o.Stages[len(o.Stages)-1].Setting.String() != "clients.timeout = 700ms" {
		t.Errorf("all clients have %+v", o)
	}
}

// checkSum requires stages that follow each other without a gap, and are as long as the metric.
func checkSum(t *testing.T, c judge.Cell, run int) Outage {
	t.Helper()
	o := OutageOf(c, run, "")
	end := o.Start
	for _, s := range o.Stages {
		if s.Start != end || s.Length <= 0 || s.Name.Doc() == "" {
			t.Fatalf("after %v comes %+v", end, s)
		}
		end += s.Length
	}
	if v := c.Runs[run].Metrics["outage"]; v.Missing == "" && math.Abs((end-o.Start).Seconds()-v.Number) > 0.001 {
		t.Fatalf("an outage of %v s has %s", v.Number, outline(o))
	}
	return o
}

func TestStagesAddUpWhateverHappens(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	moment := func() float64 { return 40 * random.Float64() }
	kinds := []string{"link_down", "crash", "pod_delete", "blackhole", "latency", "script"}
	for range 200 {
		s := newStory(kinds[random.IntN(len(kinds))]).takeover(moment()).announce(moment()).endpoints(moment(), onEast).rules(moment(), onEast)
		for _, change := range []func(*story){held, func(s *story) { s.cutOff() }, func(s *story) { s.hit(onWest) }, func(s *story) { s.lease(moment(), "") }} {
			if random.IntN(2) == 0 {
				change(s)
			}
		}
		for _, name := range []string{"a", "b", "newcomer"} {
			s.client(name, down{moment(), moment(), 1}, down{moment(), moment(), 1 + random.IntN(15)})
		}
		checkSum(t, s.judged(t), 0)
	}
}

func TestRealRuns(t *testing.T) {
	for name, want := range map[string]struct {
		longest Name
		setting string
		loss    Loss
	}{
		"kube-vip-arp": {Detection, "lease_duration", Total},
		"kube-vip-bgp": {Detection, "bgp.hold_time", Partial}, "kube-vip-bfd": {Detection, "bgp.bfd", Partial},
		"metallb-l2": {Detection, "", Total}, "metallb-bgp": {Detection, "bgp.hold_time", Partial}, "metallb-split-brain": {Unclaimed, "", Total},
		"keepalived": {Detection, "timers", Total}, "bird": {Detection, "bgp.hold_time", Partial},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := remeasured(t, record.Dir("../judge/testdata/real/"+name), nil)
			for i, run := range c.Runs {
				o := checkSum(t, c, i)
				longest, _ := o.Longest()
				unexplained := slices.ContainsFunc(o.Stages, func(s Stage) bool { return s.Name == Unexplained && !s.Brief() })
				if run.Void == "" && (unexplained || longest.Name != want.longest || longest.Setting.Name != want.setting || longest.Loss != want.loss) {
					t.Errorf("run %d has %s", i+1, outline(o))
				}
			}
		})
	}
}

// In IPv6 the kernel of a frozen holder defends the address, and so wins the clients back.
func TestARealHolderThatDefendsItsAddress(t *testing.T) {
	longest, _ := checkSum(t, remeasured(t, "../judge/testdata/real/kube-vip-ipv6", nil), 2).Longest()
	if longest.Name != Unclaimed || longest.Text != `while "worker2" was cut off and answered for the VIP` {
		t.Errorf("got %+v", longest)
	}
}

func TestTypicalIsTheMedianOfTheJudgedRuns(t *testing.T) {
	run := func(outage judge.Value) judge.Run {
		return judge.Run{Metrics: map[string]judge.Value{"outage": outage}}
	}
	c := judge.Cell{Runs: []judge.Run{{Warmup: true}, run(judge.Value{Missing: "never"}), run(judge.Value{Number: 7}), {Void: "x"}, run(judge.Value{Number: 5})}}
	if got := Typical(c, ""); got != 2 {
		t.Errorf("got %d", got)
	}
	if got := Typical(judge.Cell{Runs: c.Runs[:1]}, ""); got != -1 {
		t.Errorf("without a judged run, got %d", got)
	}
}

// The pages on faults and arguments are generated from the code that this package may not import.
func TestTheManualHasEveryNameThatStagesUse(t *testing.T) {
	requires := func(page string, texts ...string) {
		data, err := os.ReadFile(filepath.Join("../../docs", page))
		for _, text := range texts {
			if err != nil || !strings.Contains(string(data), text) {
				t.Errorf("%s lacks %q (%v)", page, text, err)
			}
		}
	}
	for _, kinds := range harms {
		for _, kind := range kinds {
			requires("faults.md", "### "+kind+"\n")
		}
	}
	for argument := range strings.FieldsSeq("lease_duration retry_period arp_interval hold_time bfd pre_stop replicas hold every timeout connection tcp_user_timeout http2_keepalive") {
		requires("reference.md", "`"+argument+"`")
	}
	for _, name := range Names() {
		requires("reports.md", "| `"+string(name)+"` | "+name.Doc())
	}
}
