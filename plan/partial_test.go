package plan

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"vlab/schema"
)

func only(targets ...string) Options { return Options{Partial: true, Targets: addrs(targets...)} }

func TestTargets(t *testing.T) {
	w := newWorld(t)
	if p := w.planWith(twoHosts, only()); !p.Empty() || len(p.Steps) > 0 {
		t.Errorf("no targets give %q", ids(p.Steps))
	}
	p := w.planWith(twoHosts, only("trial.a"))
	wantSet(t, "actions", actions(p), "create image.i", "create host.a", "create app.a", "create trial.a")
	if w.apply(p); len(w.machines) != 1 || !w.planWith(twoHosts, only("trial.a")).Empty() {
		t.Errorf("the targeted apply made %+v, or did not converge", w.machines)
	}
	w.apply(w.plan(twoHosts))

	// What has left the target's home would spoil its runs. Other deletions can wait.
	bare := "host \"a\" { label = \"x\" }\nhost \"b\" {}\ntrial \"a\" { on = host.a }"
	wantSet(t, "with apps gone", actions(w.planWith(bare, only("trial.a"))), "delete app.a", "replace trial.a")
	wantSet(t, "a deletion", actions(w.planWith(bare, only("app.b"))), "delete trial.b", "delete app.b")

	// A resident must not vanish with its home unmentioned.
	p = w.planWith(edit(t, twoHosts, "size = 1", "size = 2"), only("host.b"))
	wantSet(t, "a replaced home", actions(p), "replace host.b", "replace app.b")
}

func TestDestroyTargets(t *testing.T) {
	w := applied(t, twoHosts)
	for target, want := range map[string][]string{
		"trial.a": {"delete trial.a"},
		"app.a":   {"delete trial.a", "delete app.a"},
		"host.a":  {"delete trial.a", "delete app.a", "delete host.a"},
	} {
		p, err := w.engine.Destroy(w.state(), addr(target))
		if err != nil {
			t.Fatal(err)
		}
		wantSet(t, target, actions(p), want...)
	}
}

func TestShards(t *testing.T) {
	p := newWorld(t).plan(`
host "h" { count = 6 }

trial "long" {
  on      = host.h[0]
  repeats = 9
}
trial "pooled" { on = [host.h[1], host.h[2]] }
trial "short" {
  count = 5
  on    = host.h[count.index + 1]
}`)
	var trials []schema.Addr
	for _, r := range p.Planned.All() {
		if r.Addr.Type == "trial" {
			trials = append(trials, r.Addr)
		}
	}
	for n := 1; n <= 7; n++ {
		var all []schema.Addr
		for i := 1; i <= n; i++ {
			share := p.Shard(trials, i, n)
			all = append(all, share...)
			for _, neighbour := range addrs("trial.short[0]", "trial.short[1]") {
				if slices.Contains(share, neighbour) != slices.Contains(share, addr("trial.pooled")) {
					t.Errorf("shard %d/%d splits the trials of a host: %v", i, n, share)
				}
			}
		}
		if slices.SortFunc(all, schema.Addr.Compare); !slices.Equal(all, trials) {
			t.Errorf("%d shards have %v", n, all)
		}
	}
	if got := p.Shard(trials, 1, 2); !slices.Equal(got, addrs("trial.long")) {
		t.Errorf("the long trial weighs as much as the rest, but its shard has %v", got)
	}
}

func limited(most int) Options { return Options{Teardown: &Teardown{Most: most, Of: "host"}} }

func hostsWithTrials(n int) string {
	return fmt.Sprintf(`
host "h" { count = %d }
trial "t" {
  count = %[1]d
  on    = host.h[count.index]
}
output "first" { value = trial.t[0].total }
`, n)
}

func TestTeardown(t *testing.T) {
	for _, failing := range []string{"", "begin host.h[1]", "settle host.h[1]", "load probe into host.h[1]", "run trial.t[1] on host.h[1]"} {
		t.Run("failing "+failing, func(t *testing.T) {
			w := newWorld(t)
			w.most, w.fail = 2, refuse(failing) // the world refuses a third machine
			result := w.try(w.planWith(hostsWithTrials(5), limited(2)))

			judged, failures := 5, 0
			if failing != "" {
				judged, failures = 4, 1
			}
			trials := slices.DeleteFunc(result.Reached.Ready().All(), func(r *Resource) bool { return r.Addr.Type != "trial" })
			if len(trials) != judged || len(result.Failed) != failures || schema.Format(result.Outputs["first"]) != "1" {
				t.Errorf("%d trials were judged, with the outputs %v: %v", len(trials), result.Outputs, result.Err())
			}
			if state := w.state(); len(w.machines)+len(state.Lab.All())+len(state.Outputs) > 0 {
				t.Errorf("it left %+v and %s", w.machines, w.disk)
			}
		})
	}
}

func TestTeardownCountsWhatExists(t *testing.T) {
	w := applied(t, hostsWithTrials(4))
	w.most = 2
	w.apply(w.planWith(hostsWithTrials(7), limited(2)))
}

func TestFailedTeardownKeepsItsPlace(t *testing.T) {
	w := newWorld(t)
	w.fail = refuse("remove host.h[0]")
	result := w.try(w.planWith(hostsWithTrials(2), limited(1)))
	if !slices.Contains(ids(result.Skipped), "create host.h[1]") || w.state().Lab.Get(addr("host.h[0]")) == nil {
		t.Errorf("it skipped %q, and the state is %s", ids(result.Skipped), w.disk)
	}
}

func TestTeardownLimitTooLow(t *testing.T) {
	// No trial needs three hosts, but none of the hosts can go before the third is made.
	const ring = `
host "h" { count = 3 }
trial "t" {
  count = 3
  on    = [host.h[count.index], host.h[(count.index + 1) % 3]]
}`
	w := newWorld(t)
	if _, diags := w.tryPlan(ring, limited(2)); !strings.Contains(diags.Error(), "needs 3 hosts at once") {
		t.Errorf("got %v", diags)
	}
	w.apply(w.planWith(ring, limited(3)))
}

func TestSupposedPlanCannotBeApplied(t *testing.T) {
	w := newWorld(t)
	req := w.load(`host "a" {}`)
	state, diags := w.engine.Suppose(t.Context(), req.Config, req.Variables, func(*Resource) {})
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	req = w.load(`host "a" { label = "new" }`)
	req.State, w.fail = state, refuse("refresh host.a")
	p, diags := w.engine.Plan(t.Context(), req)
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	wantSet(t, "actions", actions(p), "update host.a")
	if _, err := p.Apply(t.Context(), ApplyOptions{Save: w.save, Observer: unobserved{}}); err == nil || w.disk != nil {
		t.Errorf("got %v, and the state %s", err, w.disk)
	}
}
