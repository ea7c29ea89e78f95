package plan

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"vlab/schema"
)

const twoHosts = `
image "i" { content = "one" }

host "a" { label = "x" }
host "b" { size = 1 }

app "a" {
  host   = host.a
  image  = image.i
  holder = "east"
}
app "b" {
  host  = host.b
  image = image.i
  conf  = host.b.network
}

trial "a" {
  on      = host.a
  repeats = 2
}
trial "b" { on = host.b }

output "network" { value = host.b.network }
`

// edit replaces pairs of old and new text, each of which must occur.
func edit(t *testing.T, text string, pairs ...string) string {
	t.Helper()
	for pair := range slices.Chunk(pairs, 2) {
		if !strings.Contains(text, pair[0]) {
			t.Fatalf("the lab has no %q", pair[0])
		}
		text = strings.Replace(text, pair[0], pair[1], 1)
	}
	return text
}

func refuse(effects ...string) func(string) error {
	return func(effect string) error {
		if slices.Contains(effects, effect) {
			return errors.New("refused")
		}
		return nil
	}
}

func TestEditsPlanTheLeast(t *testing.T) {
	for name, tc := range map[string]struct {
		edit             []string
		replace          []schema.Addr
		actions, effects []string
	}{
		"nothing":              {},
		"a default spelt out":  {edit: []string{`host "b" { size = 1 }`, `host "b" {}`}},
		"more runs":            {edit: []string{"repeats = 2", "repeats = 3"}, actions: []string{"update trial.a"}, effects: []string{"run trial.a on host.a"}},
		"fewer runs":           {edit: []string{"repeats = 2", "repeats = 1"}, actions: []string{"update trial.a"}},
		"a forced replacement": {replace: addrs("trial.b"), actions: []string{"replace trial.b"}, effects: []string{"run trial.b on host.b"}},
		"an update is no change to a resident": {
			edit:    []string{`label = "x"`, `label = "y"`},
			actions: []string{"update host.a", "replace trial.a"},
			effects: []string{"settle host.a", "run trial.a on host.a", "run trial.a on host.a"},
		},
		"only the steps that the difference needs": {
			edit:    []string{`"east"`, `"west"`},
			actions: []string{"update app.a", "replace trial.a"},
			effects: []string{"move app.a", "run trial.a on host.a", "run trial.a on host.a"},
		},
		"a replacement reaches the dependents, and a resident goes with its home": {
			edit:    []string{"size = 1", "size = 2"},
			actions: []string{"replace host.b", "replace app.b", "replace trial.b"},
			effects: []string{
				"gut host.b", "remove host.b", "begin host.b", "settle host.b", "load one into host.b", "load probe into host.b",
				"install app.b", "move app.b", "run trial.b on host.b",
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			w, text := applied(t, twoHosts), edit(t, twoHosts, tc.edit...)
			p := w.planWith(text, Options{Replace: tc.replace})
			wantSet(t, "actions", actions(p), tc.actions...)
			w.apply(p)
			wantSet(t, "effects", w.log, tc.effects...)
			if again := w.plan(text); !again.Empty() {
				t.Errorf("the next plan has %q, %v", actions(again), again.Outputs)
			}
		})
	}
}

func TestLateArgument(t *testing.T) {
	w := newWorld(t)
	p := w.plan(twoHosts)
	if _, known := conf.Lookup(p.Planned.Get(addr("app.b")).Args); known || p.Outputs[0].New.IsKnown() {
		t.Error("the network is known before its host exists")
	}
	if w.log != nil || w.disk != nil {
		t.Errorf("planning did %q and wrote %s", w.log, w.disk)
	}
	w.apply(p)
	id := w.state().Lab.id(addr("host.b"))
	if got, output := w.machines[id].app.conf, w.state().Outputs["network"].AsString(); got != "net-"+id || output != got {
		t.Errorf("the app got %q and the output is %q, for host %s", got, output, id)
	}

	p = w.plan(edit(t, twoHosts, "size = 1", "size = 2"))
	app := p.Changes[slices.IndexFunc(p.Changes, func(c *Change) bool { return c.Addr == addr("app.b") })]
	if d := app.Diffs[len(app.Diffs)-1]; app.Reason != "host.b is new" || d.Old.Text != `"net-`+id+`"` || d.New.Text != schema.UnknownText {
		t.Errorf("app.b changes because %q, by %+v", app.Reason, app.Diffs)
	}

	if _, diags := newWorld(t).tryPlan(edit(t, twoHosts, `"east"`, "host.a.network"), Options{}); !diags.HasErrors() {
		t.Error("an argument that is not late may be unknown")
	}
}

func TestSharedStep(t *testing.T) {
	w := newWorld(t)
	p := w.plan(twoHosts + `trial "c" { on = host.a }`)
	wantOrder(t, p, "create host.a", "load probe into host.a", "run trial.a on host.a", "judge trial.a")
	wantOrder(t, p, "load probe into host.a", "run trial.c on host.a")
	w.apply(p)
	loads := slices.DeleteFunc(w.log, func(effect string) bool { return !strings.HasPrefix(effect, "load probe") })
	wantSet(t, "loads", loads, "load probe into host.a", "load probe into host.b")
}

func TestDeletionOrder(t *testing.T) {
	w := applied(t, edit(t, twoHosts, "size = 1", "depends_on = [app.a]"))
	p, err := w.engine.Destroy(w.state())
	if err != nil {
		t.Fatal(err)
	}
	wantOrder(t, p, "delete trial.b", "delete host.b", "delete host.a")
	w.apply(p)
	wantSet(t, "effects", w.log, "gut host.a", "remove host.a", "gut host.b", "remove host.b")
	if state := w.state(); len(state.Lab.All())+len(state.Outputs) > 0 {
		t.Errorf("the state still has %s", w.disk)
	}
}

func TestRenamingMakesRoomFirst(t *testing.T) {
	p := applied(t, twoHosts).plan(edit(t, twoHosts, `app "a"`, `app "c"`))
	wantOrder(t, p, "delete app.a", "create app.c", "run trial.a on host.a")

	p = applied(t, `host "a" {}`).plan(`host "b" {}`)
	wantOrder(t, p, "delete host.a", "create host.b")
}

func TestFailureStopsOnlyDependents(t *testing.T) {
	w := newWorld(t)
	w.fail = refuse("move app.a")
	result := w.try(w.plan(twoHosts))
	if got := result.Err().Error(); got != "move app.a: refused" {
		t.Errorf("the error is %q", got)
	}
	wantSet(t, "skipped", ids(result.Skipped), "run trial.a on host.a", "judge trial.a")
	if result.Reached.Ready().Get(addr("trial.b")) == nil || result.Reached.Get(addr("trial.a")) != nil || len(result.Outputs) != 1 {
		t.Errorf("it reached %v, with the outputs %v", result.Reached.All(), result.Outputs)
	}

	w.fail = nil
	wantSet(t, "the next plan", actions(w.plan(twoHosts)), "update app.a", "create trial.a")
}

func TestHalfMadeIsReplaced(t *testing.T) {
	w := newWorld(t)
	w.fail = refuse("settle host.a")
	w.try(w.plan(`host "a" {}`))
	wantSet(t, "the next plan", actions(w.plan(`host "a" {}`)), "replace host.a")
}

func TestSpoiled(t *testing.T) {
	text := twoHosts + `trial "c" { on = host.a }`
	w := newWorld(t)
	w.fail = func(effect string) error {
		if strings.HasSuffix(effect, " on host.a") {
			return &Spoiled{addr("host.a"), errors.New("the undo failed")}
		}
		return nil
	}
	result := w.try(w.plan(text))
	if len(result.Failed) != 2 || !strings.Contains(result.Err().Error(), "not started, because host.a is tainted") {
		t.Errorf("one trial should spoil the host and the other not start: %v", result.Err())
	}
	if got := actions(w.plan(text)); !slices.Contains(got, "replace host.a") || slices.Contains(got, "replace host.b") {
		t.Errorf("the next plan has %q", got)
	}
}

func TestFailingWriteStopsTheSideEffect(t *testing.T) {
	w := newWorld(t)
	full := errors.New("no space left on device")
	result, err := w.plan(twoHosts).Apply(t.Context(), ApplyOptions{Save: func(*State) error { return full }, Observer: unobserved{}})
	if !errors.Is(err, full) || !errors.Is(result.Err(), full) || w.log != nil {
		t.Errorf("got %v and %v, after %q", err, result.Err(), w.log)
	}
}

func TestDrift(t *testing.T) {
	stop := func(m *machine) { m.up = false }
	t.Run("gone", func(t *testing.T) {
		w := applied(t, twoHosts)
		w.tamper("host.a", func(m *machine) { *m = machine{} })
		wantSet(t, "actions", actions(w.plan(twoHosts)), "create host.a", "replace app.a", "replace trial.a")
	})
	t.Run("down", func(t *testing.T) {
		w := applied(t, twoHosts)
		w.tamper("host.a", stop)
		p := w.plan(twoHosts)
		wantSet(t, "actions", actions(p), "update host.a", "update app.a")
		wantOrder(t, p, "update host.a", "update app.a")
	})
	t.Run("a resident leaves a home that is down", func(t *testing.T) {
		const rest = "image \"i\" {}\nhost \"a\" { depends_on = [host.b] }\nhost \"b\" {}\n"
		w := applied(t, rest+"app \"a\" {\nhost = host.a\nimage = image.i\nconf = host.b.network\n}")
		w.tamper("host.a", stop)
		wantOrder(t, w.plan(rest), "update host.a", "delete app.a")

		// The mending would wait for the new host.b, that for the old one to go, and that for the resident.
		p := w.planWith(rest, Options{Replace: addrs("host.b")})
		wantOrder(t, p, "update host.a", "delete app.a", "delete host.b", "create host.b")
		w.apply(p)
	})
	t.Run("not knowing is an error", func(t *testing.T) {
		w := applied(t, twoHosts)
		w.fail = refuse("refresh host.a")
		if p, diags := w.tryPlan(twoHosts, Options{}); p != nil || !strings.Contains(diags.Error(), "a: refused") {
			t.Errorf("got a plan, or %v", diags)
		}
	})
}

func TestLineage(t *testing.T) {
	w := applied(t, `host "a" {}`)
	first := w.state().Lineage
	w.apply(w.plan(`host "b" {}`))
	second := w.state().Lineage
	w.apply(w.plan("# nothing"))
	w.apply(w.plan(`host "b" {}`))
	if third := w.state().Lineage; first == "" || second != first || third == first {
		t.Errorf("the lineages are %q, %q, and after all was gone %q", first, second, third)
	}
}
