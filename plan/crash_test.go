package plan

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"sync/atomic"
	"testing"
)

var crashLabs = flag.Int("crash.labs", 1000, "How many random labs TestCrashAnywhere takes")

// TestCrashAnywhere kills the engine at every instant of an apply that can be told from the others.
// It does so by copying the world after each side effect and each write, which is also the instant
// before the next one lands. A failure names its seed: go test -run TestCrashAnywhere/seed_17$.
func TestCrashAnywhere(t *testing.T) {
	gc := debug.SetGCPercent(800) // the heap is tiny, and collecting it would take a third of the time
	t.Cleanup(func() { debug.SetGCPercent(gc) })
	var crashes atomic.Int64
	t.Cleanup(func() { t.Logf("%d crashes", crashes.Load()) })
	labs := *crashLabs
	if testing.Short() {
		labs /= 10
	}
	for seed := range labs {
		t.Run(fmt.Sprint("seed_", seed), func(t *testing.T) {
			t.Parallel()
			crashes.Add(int64(crashEverywhere(t, rand.New(rand.NewPCG(uint64(seed), 0)))))
		})
	}
}

type crash struct {
	after string
	left  *world
}

func crashEverywhere(t *testing.T, random *rand.Rand) int {
	w := newWorld(t)
	first := sketch{}.edited(random, 100)
	before, after := first.hcl(), first.edited(random, 2+random.IntN(8)).hcl()
	if random.IntN(10) > 0 {
		w.apply(w.plan(before))
	}
	disturb(w, random)
	p := randomPlan(w, random, after)

	var crashes []crash
	w.changed = func(what string) { crashes = append(crashes, crash{what, w.fork()}) }
	result, err := p.Apply(t.Context(), ApplyOptions{Save: w.save, Parallelism: 1 + random.IntN(3), Observer: unobserved{}})
	story := fmt.Sprintf("from:\n%s\nto:\n%s\nwith %+v by %q", before, after, p.options, ids(p.Steps))
	if err != nil || !result.OK() {
		t.Fatalf("without a crash: %v, skipped %q\n%s", errors.Join(err, result.Err()), ids(result.Skipped), story)
	}
	if p.options.Teardown != nil && len(w.machines)+len(w.state().Lab.All()) > 0 {
		t.Fatalf("the teardown left %+v\n%s\n%s", w.machines, w.disk, story)
	}

	goal, old, uncrashed := w.load(after), w.load(before), result.Reached
	if p.options.Teardown != nil {
		uncrashed = newLab() // the next apply measures afresh, as after a destroy
	}
	for i, c := range crashes {
		// The user may also give up, or take the edit back.
		stored := c.left.state()
		state := func() *State { return &State{Lab: stored.Lab.clone(), Outputs: maps.Clone(stored.Outputs)} }
		err := c.left.fork().destroy(state())
		if err == nil && random.IntN(6) == 0 {
			err = c.left.fork().recover(old, state(), newLab())
		}
		if err == nil {
			err = c.left.recover(goal, state(), uncrashed)
		}
		if err != nil {
			t.Fatalf("crash %d, after %s: %v\n%s", i, c.after, err, story)
		}
	}
	return len(crashes)
}

// disturb lets things happen outside the engine.
func disturb(w *world, random *rand.Rand) {
	for i := range hostNames {
		switch name := fmt.Sprint("host.h", i); random.IntN(12) {
		case 0:
			w.tamper(name, func(m *machine) { *m = machine{} })
		case 1:
			w.tamper(name, func(m *machine) { m.app = installed{} })
		case 2, 3, 4:
			w.tamper(name, func(m *machine) { m.up = false })
		}
	}
}

// randomPlan is mostly a plain one.
func randomPlan(w *world, random *rand.Rand, text string) *Plan {
	plain := w.plan(text)
	all := plain.Planned.All()
	some := addrs(all[random.IntN(len(all))].Addr.String())
	switch random.IntN(12) {
	case 0:
		p, _ := w.engine.Destroy(w.state()) // only a target can be wrong
		return p
	case 1, 2:
		return w.planWith(text, Options{Replace: some})
	case 3:
		return w.planWith(text, Options{Partial: true, Targets: some})
	case 4:
		for w.most = 1; w.most <= hostNames; w.most++ {
			if p, _ := w.tryPlan(text, Options{Teardown: &Teardown{Most: w.most, Of: "host"}}); p != nil {
				return p
			}
		}
		w.t.Fatalf("no limit is enough for\n%s", text)
	}
	return plain
}

// recover applies a lab after a crash, checks the outcome, and destroys it. uncrashed is what the
// apply would have left.
func (w *world) recover(req Request, state *State, uncrashed *Lab) error {
	req.State = state
	// Of what the apply was to leave, all that has been made must last, and every finished run.
	lasting := slices.DeleteFunc(uncrashed.All(), func(r *Resource) bool {
		if r.Addr.Type == "trial" {
			return w.series[r.ID].inputs == ""
		}
		stored := state.Lab.Get(r.Addr)
		return stored == nil || stored.ID != r.ID || stored.Status == Tainted
	})
	p, diags := w.engine.Plan(w.t.Context(), req)
	if diags.HasErrors() {
		return diags
	}
	if err := w.unsaved(p); err != nil {
		return err
	}
	for _, r := range lasting {
		if req.State.Lab.id(r.Addr) != r.ID {
			return fmt.Errorf("%s was made again by %q", r.Addr, actions(p))
		}
	}
	again, diags := w.engine.Plan(w.t.Context(), req)
	if diags.HasErrors() {
		return diags
	}
	if !again.Empty() {
		return fmt.Errorf("after %q the plan is not empty: %q %v", actions(p), actions(again), again.Outputs)
	}
	return errors.Join(w.matches(again.Planned), w.destroy(req.State))
}

// unsaved applies a plan without the cost of storing the state.
func (w *world) unsaved(p *Plan) error {
	result, err := p.Apply(w.t.Context(), ApplyOptions{Save: func(*State) error { return nil }, Parallelism: 2, Observer: unobserved{}})
	if err != nil || !result.OK() {
		return fmt.Errorf("%q: %w; skipped %q", ids(p.Steps), errors.Join(err, result.Err()), ids(result.Skipped))
	}
	return nil
}

// matches requires that the world has the lab, and nothing else.
func (w *world) matches(lab *Lab) error {
	want := map[string]machine{}
	for _, r := range lab.All() {
		switch r.Addr.Type {
		case "host":
			m := machine{name: r.Addr.String(), label: label.Get(r.Args), size: size.Get(r.Args), built: true, up: true, images: w.machines[r.ID].images}
			for _, app := range lab.Residents(r.Addr) {
				m.app = installed{app.ID, runs.Get(app.Computed), conf.Get(app.Args), holder.Get(app.Args)}
			}
			want[r.ID] = m
		case "trial":
			s := w.series[r.ID]
			if sum := s.runs[0] + s.runs[1]; sum != total.Get(r.Computed) || sum < repeats.Get(r.Args)*len(on.Get(r.Args)) {
				return fmt.Errorf("%s has the runs %v, and was judged on %d", r.Addr, s.runs, total.Get(r.Computed))
			}
		}
	}
	if !maps.Equal(w.machines, want) {
		return fmt.Errorf("the world has\n%+v\nand should have\n%+v", w.machines, want)
	}
	return nil
}

func (w *world) destroy(state *State) error {
	p, err := w.engine.Destroy(state)
	if err == nil {
		err = w.unsaved(p)
	}
	if err == nil && len(w.machines)+len(state.Lab.All()) > 0 {
		return fmt.Errorf("destroy left %+v, and %d resources in the state", w.machines, len(state.Lab.All()))
	}
	return err
}
