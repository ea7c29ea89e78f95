package run_test

import (
	"cmp"
	"context"
	"errors"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"vlab/internal/agent"
	"vlab/internal/balancer"
	"vlab/internal/cluster"
	"vlab/internal/experiment"
	"vlab/internal/fault"
	"vlab/internal/judge"
	"vlab/internal/record"
	"vlab/internal/wait"
	"vlab/internal/workload"
	"vlab/schema"
)

const s = time.Second

// block is a fault block, with the arguments of its kind in JSON.
type block struct {
	kind, args         string
	cue                experiment.Cue
	after, hold, every time.Duration
	repeat             int
	// stays stands in for a fault that needs a cluster to be one.
	stays bool
}

// lab has three workers that can have the VIP. The first has it, and shares its zone with the second.
func lab(t *testing.T, blocks ...block) experiment.Experiment {
	t.Helper()
	e := experiment.Experiment{
		VIP:      &balancer.VIP{Balancer: model{}, Addresses: []netip.Addr{netip.MustParseAddr("192.0.2.1")}, Nodes: []string{"a", "b", "c"}, Holder: "a"},
		Workload: workload.Spec{None: true},
		Clients:  experiment.Clients{{Count: 1, Load: agent.Load{Every: tick, Timeout: s}}},
	}
	for i, name := range []string{cluster.ControlPlane, "a", "b", "c"} {
		e.Cluster.Members = append(e.Cluster.Members, cluster.Node{Name: name, Container: name, Zone: []string{"api", "east", "east", "west"}[i]})
	}
	kinds := fault.Kinds()
	for i, b := range blocks {
		kind := kinds[slices.IndexFunc(kinds, func(k fault.Kind) bool { return k.Name == b.kind })]
		args, err := schema.Block{Attrs: kind.Args}.Unmarshal([]byte("{" + b.args + "}"))
		if err != nil {
			t.Fatal(err)
		}
		step, diags := experiment.NewStep(kind, args, fault.Scene{Cluster: e.Cluster, VIP: e.VIP, Holder: e.Holder(), Workload: e.Workload}, i > 0)
		if diags.HasErrors() {
			t.Fatal(diags)
		}
		step.Cue, step.After, step.Hold, step.Repeat, step.Every, step.Stays = b.cue, b.after, b.hold, max(b.repeat, 1), b.every, b.stays
		for holder, f := range step.ByHolder {
			f.Stays = b.stays
			step.ByHolder[holder] = f
		}
		e.Scenario = append(e.Scenario, step)
	}
	e.Predict()
	return e
}

// play has check look at a judged run.
func play(t *testing.T, blocks []block, check func(t *testing.T, w *world, r judge.Run)) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, lab(t, blocks...), 0)
		summary, err := w.run(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		if left := w.leftovers(); left != "" || w.journal != nil {
			t.Errorf("the run has left %s, and the journal %v", left, w.journal)
		}
		measured, err := judge.Measure(summary, w)
		if err != nil {
			t.Fatal(err)
		}
		check(t, w, measured)
	})
}

// slack is what a tick, and the calls of one injection or undo, add to a time.
const slack = tick + 10*longestPause

func near(t *testing.T, what string, got, want time.Duration) {
	t.Helper()
	if (got - want).Abs() > slack {
		t.Errorf("%s is %s, want %s", what, got, want)
	}
}

func seconds(t *testing.T, r judge.Run, metric string) time.Duration {
	t.Helper()
	if v := r.Metrics[metric]; v.Missing != "" {
		t.Fatalf("%s is missing: %s", metric, cmp.Or(r.Void, v.Missing))
	}
	return time.Duration(r.Metrics[metric].Number * float64(s))
}

func TestASecondFaultHitsTheSuccessor(t *testing.T) {
	play(t, []block{{kind: "link_down"}, {kind: "link_down", cue: experiment.Takeover, after: s}}, func(t *testing.T, _ *world, r judge.Run) {
		near(t, "takeover", seconds(t, r, "takeover"), lease)
		// The second of service between them is less than the settling time.
		near(t, "outage", seconds(t, r, "outage"), 2*lease+s)
		first, second := r.Record.Injections[0], r.Record.Injections[1]
		near(t, "the second start", second.InPlace.Sub(first.InPlace), lease+s)
		near(t, "the first hold", first.Undo.Sub(first.InPlace), 2*lease+s+r.Record.Settle)
		if second.Fault != `link_down of "b"` || r.Metrics["holder_changes"].Number != 2 || r.Record.Marks.Undo != second.Undo || second.Undone > first.Undo {
			t.Errorf("the injections are %+v, with the metrics %v", r.Record.Injections, r.Metrics)
		}
	})
}

func TestFaultsInSequence(t *testing.T) {
	blocks := []block{{kind: "link_down", hold: s}, {kind: "link_down", hold: s, cue: experiment.Recovered}, {kind: "none", hold: s, after: 20 * s}}
	play(t, blocks, func(t *testing.T, _ *world, r judge.Run) {
		near(t, "outage", seconds(t, r, "outage"), s)
		all := r.Record.Injections
		near(t, "the pause", all[1].Inject.Sub(all[0].Undone), r.Record.Settle)
		near(t, "the third start", all[2].Inject.Sub(all[0].InPlace), 20*s)
	})
}

func TestAFaultWithoutAHoldOutlastsTheOthers(t *testing.T) {
	play(t, []block{{kind: "link_down"}, {kind: "link_down", args: `"node":"c"`, after: 30 * s, hold: s, repeat: 2, every: 5 * s}}, func(t *testing.T, _ *world, r judge.Run) {
		near(t, "outage", seconds(t, r, "outage"), lease)
		first := r.Record.Injections[0]
		near(t, "the hold", first.Undo.Sub(first.InPlace), 36*s+r.Record.Settle)
	})
}

func TestAnOutageThatOnlyTheUndoEndsHasNoFigure(t *testing.T) {
	next := block{kind: "link_down", cue: experiment.Takeover}
	play(t, []block{{kind: "link_down"}, next, next}, func(t *testing.T, _ *world, r judge.Run) {
		if r.Void != "" || !r.Record.CutShort || !strings.HasPrefix(r.Metrics["outage"].Missing, "not recovered") {
			t.Errorf("void %q, outage %+v", r.Void, r.Metrics["outage"])
		}
	})
}

func TestAScenarioThatWasNotPlayedIsVoid(t *testing.T) {
	for want, blocks := range map[string][]block{
		"fault 2 (link_down): it never started, for after":                      {{kind: "link_down", args: `"node":"c"`}, {kind: "link_down", cue: experiment.Takeover}},
		`fault 2 (link_down): it could not start: the node "a" accepts no conn`: {{kind: "link_down"}, {kind: "link_down", after: s}},
		`would both have the node "a", which is to reboot`:                      {{kind: "latency", hold: 5 * s}, {kind: "node_reboot", after: s}},
		`would both have the link of "c"`: {
			{kind: "none"}, {kind: "link_down", args: `"node":"c"`, after: s}, {kind: "link_down", args: `"node":"c"`, after: s},
		},
	} {
		play(t, blocks, func(t *testing.T, _ *world, r judge.Run) {
			if !strings.Contains(r.Void, want) {
				t.Errorf("void %q, want %q", r.Void, want)
			}
		})
	}
}

func TestAFaultThatWouldTakeNoNextHopIsVoid(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := lab(t, block{kind: "link_down", args: `"node":"c"`})
		e.VIP.ECMP = true // so the model counts on all three, while only "a" is an owner
		e.Predict()
		if summary, err := newWorld(t, e, 0).run(t.Context()); err != nil || !strings.Contains(summary.Void, "no next hop") {
			t.Errorf("%v, void %q", err, summary.Void)
		}
	})
}

func TestAFaultThatStaysIsUndoneAfterTheRecord(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, lab(t, block{kind: "script", args: `"inject":"make x","undo":"remove x"`, hold: s, stays: true}), 0)
		var lastSeen agent.Time
		watching, stop := context.WithCancel(t.Context())
		defer stop()
		go func() {
			for ; watching.Err() == nil; time.Sleep(time.Millisecond) {
				w.locked(func() {
					if w.nodes["a"].has("file x", "") {
						lastSeen = w.now()
					}
				})
			}
		}()
		summary, err := w.run(t.Context())
		stop()
		time.Sleep(s)
		if w.locked(func() {}); err != nil || summary.Void != "" || lastSeen < summary.Marks.End || w.leftovers() != "" {
			t.Errorf("%v, void %q: it was last seen at %d, the run ended at %d, and it left %q", err, summary.Void, lastSeen, summary.Marks.End, w.leftovers())
		}
	})
}

func TestAnUndoThatComesTooLateVoidsTheRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, lab(t, block{kind: "link_down", hold: s}), 0)
		w.lateUndo = time.Minute
		if summary, err := w.run(t.Context()); err != nil || !strings.Contains(summary.Void, "expired") {
			t.Errorf("%v, void %q", err, summary.Void)
		}
	})
}

// throughAPI does nothing, and needs the API server for that.
func (w *world) throughAPI(ctx context.Context) error {
	return wait.Until(ctx, 20*s, "the API server", func() (err error) {
		w.locked(func() {
			if w.nodes[cluster.ControlPlane].has("stopped", "") {
				err = errors.New("it does not answer")
			}
		})
		return err
	})
}

func TestAFaultThatAnotherHoldsUpVoidsTheRun(t *testing.T) {
	stall, endless, second := block{kind: "api_stall", hold: 8 * s}, block{kind: "api_stall"}, block{kind: "none", after: s, hold: s}
	inject := func(w *world, in *fault.Injection) { in.Do = w.throughAPI }
	for _, c := range []struct {
		blocks []block
		amend  func(*world, *fault.Injection)
		want   string
	}{
		{[]block{stall, second}, func(w *world, _ *fault.Injection) { _ = w.throughAPI(w.t.Context()) }, "fault 2 (none): it began 7s late"},
		{[]block{stall, second}, inject, "fault 2 (none): it took 7s to come into place, and by then api_stall had ended"},
		{[]block{endless, second}, inject, "fault 2 (none): while api_stall was in place: cannot inject"},
		{
			[]block{{kind: "none", hold: 3 * s}, {kind: "api_stall", after: s}}, func(w *world, in *fault.Injection) { in.Undo = w.throughAPI },
			"fault 1 (none): while api_stall was in place: cannot undo",
		},
		// One that starts as the other ends was not meant to overlap.
		{[]block{stall, {kind: "none", after: 8 * s, hold: s}}, inject, ""},
	} {
		synctest.Test(t, func(t *testing.T) {
			w := newWorld(t, lab(t, c.blocks...), 0)
			w.amend = func(in *fault.Injection) { c.amend(w, in) }
			summary, err := w.run(t.Context())
			if err != nil || !strings.HasPrefix(summary.Void, c.want) || (summary.Void == "") != (c.want == "") || w.leftovers() != "" {
				t.Errorf("%v, void %q, want %q; it left %q", err, summary.Void, c.want, w.leftovers())
			}
		})
	}
}

func TestAFaultThatOutlastsItsUndoIsAFinding(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, lab(t, block{kind: "none", hold: s}), 0)
		w.amend = func(in *fault.Injection) { in.Gone = func(context.Context) error { return errors.New("it is there") } }
		want := []record.Finding{{Kind: record.Unsettled, Text: "after the heal, it is there"}}
		if summary, err := w.run(t.Context()); err != nil || !slices.Equal(summary.Findings, want) {
			t.Errorf("%v, findings %v", err, summary.Findings)
		}
	})
}
