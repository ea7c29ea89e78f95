package custom

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"vlab/internal/record"
)

func simulate(t *testing.T, name string, test func(*testing.T)) {
	t.Run(name, func(t *testing.T) { synctest.Test(t, test) })
}

func TestResetBringsTheVIPAndTheClientsToTheHolder(t *testing.T) {
	for name, c := range map[string]struct {
		owner, holder string
		prepare       func(*lab)
		deleted       []string
		findings      []record.FindingKind
	}{
		"announced before the cell":     {"c", "c", func(*lab) {}, nil, nil},
		"no preemption":                 {"a", "c", func(*lab) {}, []string{"a", "b"}, nil},
		"by its Lease":                  {"a", "c", func(l *lab) { l.elects = true }, nil, nil},
		"a pod that has restarted":      {"a", "a", func(l *lab) { l.node("b").pod.Status.ContainerStatuses[0].RestartCount = 1 }, []string{"b"}, nil},
		"back without an announcement":  {"a", "a", func(l *lab) { l.announce("b") }, nil, nil},
		"an address that was left over": {"a", "a", func(l *lab) { l.node("b").leftover = true; l.announce("a") }, nil, []record.FindingKind{record.LeftoverAddress}},
	} {
		simulate(t, name, func(t *testing.T) {
			l, run := newLab(c.owner), &record.Run{}
			c.prepare(l)
			d, ctx := l.open(t, c.holder)
			if err := d.Reset(ctx, run, l.atRest); err != nil {
				t.Fatal(err)
			}
			l.pass(time.Minute)
			if l.owner != c.holder || l.clientsAt != c.holder || !slices.Equal(d.Owners(), []string{c.holder}) {
				t.Errorf("the VIP is on %q, the clients are at %q, and the owners are %q", l.owner, l.clientsAt, d.Owners())
			}
			if !slices.Equal(l.deleted, c.deleted) || !slices.Equal(kinds(run), c.findings) {
				t.Errorf("it deleted the pods on %q, and found %v", l.deleted, run.Findings)
			}
		})
	}
}

func TestFirstResetSaysWhatToSet(t *testing.T) {
	for name, c := range map[string]struct {
		prepare func(*lab)
		want    string
	}{
		"another node preempts":  {func(l *lab) { l.preempts = true }, `set holder = "a"`},
		"it is about to":         {func(l *lab) { l.preempts, l.owner = true, "c"; l.node("a").start(time.Now()); l.node("b").hung = true }, `set holder = "a"`},
		"a bare pod":             {func(l *lab) { l.node("a").pod.OwnerReferences = nil }, "run the announcer as a DaemonSet"},
		"it crashes":             {func(l *lab) { l.node("b").crashes = true; l.node("b").start(time.Now()) }, "does not keep running"},
		"nobody takes the Lease": {func(l *lab) { l.elects, l.leased = true, "" }, "nobody holds the Lease"},
		"it never answers": {func(l *lab) {
			l.owner, l.node("a").hung, l.node("b").hung, l.node("c").hung = "", true, true, true
		}, "no node answers for the VIP"},
	} {
		simulate(t, name, func(t *testing.T) {
			l := newLab("a")
			c.prepare(l)
			d, ctx := l.open(t, "c")
			err := d.Reset(ctx, &record.Run{}, l.atRest)
			if err == nil || restless(err) || !strings.Contains(err.Error(), c.want) || !strings.HasSuffix(err.Error(), "(the pods)") {
				t.Errorf("got %v, want an error that ends the apply, with %q and the pods", err, c.want)
			}
		})
	}
}

func TestLaterResetOnlyVoidsItsRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newLab("c")
		d, ctx := l.open(t, "c")
		if err := d.Reset(ctx, &record.Run{}, l.atRest); err != nil {
			t.Fatal(err)
		}
		l.preempts = true
		l.step()
		if err := d.Reset(ctx, &record.Run{}, l.atRest); !restless(err) {
			t.Errorf("got %v, want an error that voids the run", err)
		}
	})
}

func TestHealWaitsForAPreemption(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, undone := newLab("b"), time.Now()
		d, _ := l.open(t, "a")
		if l.pass(19 * time.Second); d.Settled(undone) == nil {
			t.Error("settled while the holder may still take the VIP back")
		}
		l.node("a").start(time.Now())
		if l.pass(19 * time.Second); d.Settled(undone) == nil {
			t.Error("settled although the holder has started late")
		}
		if l.pass(time.Second); d.Settled(undone) != nil {
			t.Error("an announcer that does not preempt never settles")
		}
		l.node("c").leftover = true
		if l.step(); d.Settled(undone) == nil {
			t.Error("settled with two claims")
		}
	})
}

func TestOnlyAnotherNodesAnnouncementIsAMove(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newLab("a")
		d, _ := l.open(t, "a")
		fault := l.Now()
		l.node("a").frozen = time.Now()
		l.pass(time.Second)
		if l.announce("a"); d.Moved(fault) || d.Reachable([]string{"a"}) == nil {
			t.Error("the lost holder's own announcement counts as a recovery")
		}
		if l.pass(detection); !d.Moved(fault) || d.Reachable([]string{"a"}) != nil || !slices.Equal(d.Owners(), []string{"b"}) {
			t.Errorf("the successor is not seen beside the lost holder: the owners are %q", d.Owners())
		}
		if d.Reachable(nil) == nil {
			t.Error("two nodes that clients can reach count as one")
		}
	})
}

func TestTheLastSuccessorCanMoveTheVIPAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newLab("a")
		l.announce("b")
		d, _ := l.open(t, "a")
		l.pass(time.Second)
		d.Record()
		fault := l.Now()
		if l.node("a").frozen = time.Now(); d.Moved(fault) {
			t.Error("the announcement of an earlier run counts")
		}
		if l.pass(detection); !d.Moved(fault) {
			t.Error("the move is not seen")
		}
	})
}

func TestCheckFailover(t *testing.T) {
	hang := func(l *lab) { l.node("b").hung, l.node("c").hung = true, true }
	for name, c := range map[string]struct {
		prepare   func(*lab)
		abandoned bool
		finding   record.FindingKind
		fatal     bool
		deleted   []string
	}{
		"sound":                      {prepare: func(*lab) {}},
		"sound, by its Lease":        {prepare: func(l *lab) { l.elects = true }},
		"all standbys hang":          {prepare: hang, finding: record.NotCompeting, fatal: true, deleted: []string{"b", "c"}},
		"one hangs, by its Lease":    {prepare: func(l *lab) { l.elects, l.node("b").hung = true, true }, finding: record.NotCompeting, deleted: []string{"b"}},
		"the successor is mute":      {prepare: func(l *lab) { l.node("b").mute = true }, finding: record.NotServing, fatal: true},
		"the holder is back, mute":   {prepare: func(*lab) {}, finding: record.StaleNeighbour},
		"a freeze goes unnoticed":    {prepare: func(l *lab) { l.trustsKernel = true }, deleted: []string{"b", "c"}},
		"abandoned for the workload": {prepare: func(*lab) {}, abandoned: true},
		"abandoned without an owner": {
			prepare:   func(l *lab) { hang(l); l.owner, l.node("a").hung = "", true },
			abandoned: true, finding: record.Unsettled, deleted: []string{"a", "b", "c"},
		},
	} {
		simulate(t, name, func(t *testing.T) {
			l, run := newLab("a"), &record.Run{Abandoned: c.abandoned, Injections: []record.Injection{{Nodes: []string{"a"}}}}
			c.prepare(l)
			d, ctx := l.open(t, "a")
			d.Record()
			if l.pass(time.Second); c.finding == record.StaleNeighbour {
				l.announce("b")
			}
			if err := d.CheckFailover(ctx, run); err != nil {
				t.Fatal(err)
			}
			var got record.Finding
			if len(run.Findings) > 0 {
				got = run.Findings[0]
			}
			if len(run.Findings) > 1 || got.Kind != c.finding || got.Fatal != c.fatal || !slices.Equal(l.deleted, c.deleted) {
				t.Errorf("it found %+v, and deleted the pods on %q", run.Findings, l.deleted)
			}
			if !l.node("a").frozen.IsZero() {
				t.Error("the owner is left frozen")
			}
		})
	}
}

func TestEveryStandbyIsCheckedOnRequest(t *testing.T) {
	for name, c := range map[string]struct {
		prepare func(*lab)
		// always is found after any run that has hit the holder, and onRequest beside it with check_standbys.
		always, onRequest []record.FindingKind
	}{
		"sound":          {prepare: func(*lab) {}},
		"the last hangs": {prepare: func(l *lab) { l.node("c").hung = true }, onRequest: []record.FindingKind{record.NotCompeting}},
		"the last hangs beside a holder that has restarted": {
			prepare: func(l *lab) {
				l.preempts, l.node("c").hung, l.node("a").pod.Status.ContainerStatuses[0].RestartCount = true, true, 1
			},
			onRequest: []record.FindingKind{record.NotCompeting},
		},
		"the last is mute":             {prepare: func(l *lab) { l.node("c").mute = true }, onRequest: []record.FindingKind{record.NotServing}},
		"the first hangs":              {prepare: func(l *lab) { l.node("b").hung = true }, onRequest: []record.FindingKind{record.NotCompeting}},
		"the last hangs, by its Lease": {prepare: func(l *lab) { l.elects, l.node("c").hung = true, true }, onRequest: []record.FindingKind{record.NotCompeting}},
		"a freeze goes unnoticed":      {prepare: func(l *lab) { l.trustsKernel = true }, onRequest: []record.FindingKind{record.Untested}},
		"it needs a quorum":            {prepare: func(l *lab) { l.quorum = 2 }, onRequest: []record.FindingKind{record.Untested}},
		"a new pod crashes":            {prepare: func(l *lab) { l.node("c").crashes = true }, onRequest: []record.FindingKind{record.Untested}},
		"a pod is not ready": {
			prepare: func(l *lab) { l.node("c").pod.Status.Conditions = nil },
			always:  []record.FindingKind{record.Unsettled}, onRequest: []record.FindingKind{record.Untested},
		},
	} {
		for _, requested := range []bool{false, true} {
			simulate(t, fmt.Sprint(name, " ", requested), func(t *testing.T) {
				l, run, want := newLab("a"), &record.Run{ChecksStandbys: requested, Injections: []record.Injection{{Nodes: []string{"a"}}}}, c.always
				if requested {
					want = slices.Concat(want, c.onRequest)
				}
				c.prepare(l)
				d, ctx := l.open(t, "a")
				d.Record()
				l.pass(time.Second)
				if err := d.CheckFailover(ctx, run); err != nil || !slices.Equal(kinds(run), want) {
					t.Errorf("it found %+v, %v, want %v", run.Findings, err, want)
				}
				if slices.ContainsFunc(run.Findings, func(f record.Finding) bool { return f.Fatal }) {
					t.Errorf("another standby serves, and it found %+v", run.Findings)
				}
				if slices.ContainsFunc(l.nodes, func(n *node) bool { return !n.frozen.IsZero() }) {
					t.Error("an announcer is left frozen")
				}
			})
		}
	}
}

func TestEachRunOfAnAnnouncerThatCannotBeTestedSaysSo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newLab("a")
		l.trustsKernel = true
		d, ctx := l.open(t, "a")
		for range 2 {
			run := &record.Run{ChecksStandbys: true}
			d.Record()
			l.pass(time.Second)
			if err := d.CheckFailover(ctx, run); err != nil || !slices.Equal(kinds(run), []record.FindingKind{record.Untested}) {
				t.Errorf("it found %+v, %v", run.Findings, err)
			}
		}
		if !slices.Equal(l.deleted, []string{"b", "c"}) {
			t.Errorf("it deleted the pods on %q, want each standby's once", l.deleted)
		}
	})
}

func TestAStandbyThatYieldsToItsEqualIsNotBlamed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, run := newLab("a"), &record.Run{Injections: []record.Injection{{Nodes: []string{"a"}}}}
		d, ctx := l.open(t, "a")
		d.Record()
		l.pass(time.Second)
		l.node("b").yields = true
		if err := d.CheckFailover(ctx, run); err != nil || len(run.Findings) > 0 {
			t.Errorf("it found %+v, %v", run.Findings, err)
		}
	})
}

func TestNoStandbyLeftIsFatal(t *testing.T) {
	for _, elects := range []bool{false, true} {
		simulate(t, fmt.Sprint(elects), func(t *testing.T) {
			l, run := newLab("a"), &record.Run{ChecksStandbys: true}
			l.elects, l.node("b").hung, l.node("c").hung = elects, true, true
			d, ctx := l.open(t, "a")
			d.Record()
			l.pass(time.Second)
			err := d.CheckFailover(ctx, run)
			failed, fatal := 0, false
			for _, f := range run.Findings {
				failed, fatal = failed+max(f.Standbys, 1), fatal || f.Fatal
			}
			if err != nil || failed != 2 || !fatal {
				t.Errorf("it found %+v, %v", run.Findings, err)
			}
		})
	}
}

func TestAStandbyGetsNoCreditForAnotherNodesService(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, run := newLab("a"), &record.Run{Injections: []record.Injection{{Nodes: []string{"b"}}}}
		l.elects, l.node("b").resigns = true, true
		d, ctx := l.open(t, "a")
		d.Record()
		l.pass(time.Second)
		if err := d.CheckFailover(ctx, run); err != nil || !slices.Equal(kinds(run), []record.FindingKind{record.NotServing}) {
			t.Errorf("it found %+v, %v", run.Findings, err)
		}
	})
}
