package metallb

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"vlab/internal/agent"
	"vlab/internal/balancer"
	"vlab/internal/kube"
	"vlab/internal/monitor"
	"vlab/internal/record"
)

// world has speakers on the nodes a, b and c, which win in that order. A node's name is also its MAC.
type world struct {
	balancer.Agents
	*driver
	monitor *monitor.Monitor
	// announcer has the VIP, and the client sends to remembered.
	announcer, remembered string
	// A deaf speaker neither answers nor announces, and a mute one only answers. An empty node has no replica.
	deaf, mute, empty string
	allowed           []string
	replaced          []string
}

func inWorld(t *testing.T, test func(*testing.T, *world)) {
	synctest.Test(t, func(t *testing.T) {
		nodes := []string{"a", "b", "c"}
		w := &world{monitor: monitor.New([]string{"client"})}
		w.driver = &driver{
			Layer2: Layer2{Install{Speakers: nodes, Nodes: nodes, Holder: "a"}, LAN()},
			Env:    balancer.Env{Monitor: w.monitor, Agents: w, Service: w}, controls: w, succession: nodes,
		}
		w.monitor.Record(w, monitor.Clock{Host: time.Now(), Agent: agent.Time(time.Hour)})
		for _, node := range nodes {
			w.see(node, agent.Message{Claim: &agent.Claim{MAC: node}})
		}
		_ = w.allow(t.Context(), nodes)
		w.Record()
		time.Sleep(time.Second)
		go func() {
			for ; t.Context().Err() == nil; time.Sleep(100 * time.Millisecond) {
				w.see("client", agent.Message{Request: &agent.Request{Outcome: agent.OK}})
			}
		}()
		t.Cleanup(func() { time.Sleep(time.Second) })
		test(t, w)
	})
}

func (w *world) see(from string, m agent.Message) {
	m.At = w.monitor.Now()
	w.monitor.See(from, m)
}

func (w *world) answer(node string, present bool) {
	w.see(monitor.Outside, agent.Message{Answer: &agent.Answer{MAC: node, Present: present}})
}

func (w *world) announce(node string) {
	w.remembered = node
	w.see(monitor.Outside, agent.Message{ARP: &agent.ARP{MAC: node}})
}

func (w *world) allow(_ context.Context, nodes []string) error {
	first := ""
	if w.allowed = slices.DeleteFunc(slices.Clone(nodes), func(node string) bool { return node == w.empty }); len(w.allowed) > 0 {
		first = w.allowed[0]
	}
	if first == w.announcer {
		return nil
	}
	w.answer(w.announcer, false)
	if w.announcer = first; first != "" && first != w.deaf {
		if w.answer(first, true); first != w.mute {
			w.announce(first)
		}
	}
	return nil
}

func (w *world) replace(ctx context.Context, node string) error {
	w.replaced, w.deaf, w.announcer = append(w.replaced, node), "", ""
	return w.allow(ctx, w.allowed)
}

func (*world) reunite(context.Context) error      { return nil }
func (*world) clearBackOff(context.Context) error { return nil }
func (*world) Write(record.Event)                 {}
func (*world) Name() kube.Name                    { return kube.Name{} }
func (w *world) ServesFrom(node string) bool      { return node != w.empty }

func (w *world) Reconnect(context.Context) (agent.Time, error) { return w.monitor.Now(), nil }

func (w *world) ForgetNeighbours(context.Context) error {
	w.remembered = w.announcer
	return nil
}

// loseAndThaw leaves the world as after a frozen holder, which answers again and announces nothing.
func (w *world) loseAndThaw() *record.Run {
	w.announce("b")
	return &record.Run{Injections: []record.Injection{{Nodes: []string{"a"}}}}
}

func (w *world) reset(t *testing.T, run *record.Run) error {
	return w.Reset(t.Context(), run, func(agent.Time) error { return nil })
}

func wantFindings(t *testing.T, run *record.Run, fatal bool, kinds ...record.FindingKind) {
	t.Helper()
	if !slices.EqualFunc(run.Findings, kinds, func(f record.Finding, kind record.FindingKind) bool { return f.Kind == kind && f.Fatal == fatal }) {
		t.Errorf("got %+v, want %v", run.Findings, kinds)
	}
}

func TestResetAtRestRepairsNothing(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		var run record.Run
		w.remembered = "c" // by an answer, which only the client saw
		if err := w.reset(t, &run); err != nil || w.remembered != "a" || len(w.allowed) != 3 {
			t.Errorf("got %v, with the client at %q and %v allowed", err, w.remembered, w.allowed)
		}
		wantFindings(t, &run, false)
	})
}

func TestStrayClientsAreAFindingAndComeBack(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		run, next := w.loseAndThaw(), &record.Run{}
		if err := errors.Join(w.CheckFailover(t.Context(), run), w.reset(t, next)); err != nil || w.remembered != "a" {
			t.Errorf("got %v, with the client at %q", err, w.remembered)
		}
		wantFindings(t, run, false, record.StaleNeighbour)
		wantFindings(t, next, false)
	})
}

func TestResetLetsTheNextMoveShow(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		run := w.loseAndThaw()
		if err := w.reset(t, run); err != nil || w.remembered != "a" {
			t.Errorf("got %v, with the client at %q", err, w.remembered)
		}
		wantFindings(t, run, false, record.StaleNeighbour)
		fault := w.monitor.Now()
		time.Sleep(time.Second)
		if w.announce("b"); !w.Moved(fault) {
			t.Error("the same successor's announcement is no move")
		}
	})
}

func TestResetReplacesADeafHolder(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		var run record.Run
		w.deaf = "a"
		w.answer("a", false)
		if err := w.reset(t, &run); err != nil || !slices.Equal(w.replaced, []string{"a"}) {
			t.Errorf("got %v, with %v replaced", err, w.replaced)
		}
		wantFindings(t, &run, false, record.NotServing)
	})
}

func TestResetRefusesAHolderThatCannotStart(t *testing.T) {
	for name, spoil := range map[string]func(*world){
		"mute":            func(w *world) { w.mute = "a"; w.announce("b") },
		"without replica": func(w *world) { w.empty = "a" },
	} {
		inWorld(t, func(t *testing.T, w *world) {
			spoil(w)
			if _, ok := errors.AsType[balancer.Unsettled](w.reset(t, &record.Run{})); !ok {
				t.Errorf("%s: it is at rest", name)
			}
		})
	}
}

func TestCheckFailoverFindsADeafStandby(t *testing.T) {
	for standby, fatal := range map[string]bool{"b": true, "c": false} {
		inWorld(t, func(t *testing.T, w *world) {
			w.deaf = standby
			run := &record.Run{Injections: []record.Injection{{Nodes: []string{standby}}}}
			if err := w.CheckFailover(t.Context(), run); err != nil || w.announcer != "a" || !slices.Equal(w.replaced, []string{standby}) {
				t.Errorf("got %v, with the VIP on %q and %v replaced", err, w.announcer, w.replaced)
			}
			wantFindings(t, run, fatal, record.NotServing)
		})
	}
}

func TestHealWaitsForPreemption(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		undone := time.Now()
		want := func(when string, settled bool, owners ...string) {
			t.Helper()
			if err := w.Settled(undone); (err == nil) != settled || !slices.Equal(w.Owners(), owners) {
				t.Errorf("%s: got %v and the owners %v", when, err, w.Owners())
			}
		}
		want("while a suspicion may run", false, "a")
		time.Sleep(time.Minute)
		_ = w.allow(t.Context(), []string{"b"})
		want("with the successor alone", false, "b")
		w.answer("a", true)
		want("with both", false, "b")
		w.answer("b", false)
		want("with the holder alone", true, "a")
		w.see("c", agent.Message{Claim: &agent.Claim{MAC: "c", Present: true}})
		want("with the VIP on an interface", false, "a")
	})
}

func TestEveryStandbyIsCheckedOnRequest(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.deaf = "c"
		run := &record.Run{ChecksStandbys: true, Injections: []record.Injection{{}}}
		if err := w.CheckFailover(t.Context(), run); err != nil {
			t.Fatal(err)
		}
		wantFindings(t, run, false, record.NotServing)
	})
}

func TestASpeakerThatDoesNotAnnounceIsFoundOnRequest(t *testing.T) {
	for mute, want := range map[string][]record.FindingKind{"": nil, "a": {record.Unannounced}, "c": {record.NotServing}} {
		inWorld(t, func(t *testing.T, w *world) {
			w.mute = mute
			run := &record.Run{ChecksStandbys: true}
			if err := w.CheckFailover(t.Context(), run); err != nil {
				t.Fatal(err)
			}
			wantFindings(t, run, false, want...)
		})
	}
}
