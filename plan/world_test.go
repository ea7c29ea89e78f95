package plan

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"
	"testing"

	"github.com/hashicorp/hcl/v2"

	"vlab/schema"
)

// world is all that outlives the engine's process: what the fake providers have made, and the
// stored state. Its maps hold plain values, so a shallow copy is what a kill would leave.
type world struct {
	t      *testing.T
	engine *Engine

	mu       sync.Mutex
	machines map[string]machine // by the ID of their host
	series   map[string]series  // by the ID of their trial
	disk     []byte

	// log has the side effects so far.
	log []string
	// eager has loads do something ahead.
	eager bool
	// most, if set, is how many machines may exist when one is made.
	most int
	// fail, if set, may refuse a side effect.
	fail func(effect string) error
	// changed, if set, is called after each side effect and each write, with mu held.
	changed func(what string)
}

type machine struct {
	name, label string
	size        int
	built, up   bool
	images      string // each between spaces
	app         installed
}

// installed is the one app for which a machine has room.
type installed struct {
	id, image, conf, holder string
}

type series struct {
	inputs string
	runs   [2]int // by place in the trial's list of hosts
}

func newWorld(t *testing.T) *world {
	w := &world{t: t, machines: map[string]machine{}, series: map[string]series{}}
	w.engine = NewEngine(hostProvider{w}, imageProvider{}, appProvider{w}, trialProvider{w})
	return w
}

// fork returns what would be left if the engine were killed now.
func (w *world) fork() *world {
	left := newWorld(w.t)
	left.machines, left.series, left.disk = maps.Clone(w.machines), maps.Clone(w.series), w.disk
	return left
}

// do performs one side effect.
func (w *world) do(effect string, f func() error) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.fail != nil {
		if err := w.fail(effect); err != nil {
			return err
		}
	}
	if err := f(); err != nil {
		return fmt.Errorf("%s: %w", effect, err)
	}
	if w.log = append(w.log, effect); w.changed != nil {
		w.changed(effect)
	}
	return nil
}

// on performs a side effect on a machine that must be running.
func (w *world) on(id, effect string, f func(*machine) error) error {
	return w.do(effect, func() error {
		m := w.machines[id]
		if !m.built || !m.up {
			return fmt.Errorf("its machine is not running: %+v", m)
		}
		err := f(&m)
		w.machines[id] = m
		return err
	})
}

func (w *world) machine(id string) (machine, bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	m, ok := w.machines[id]
	return m, ok
}

// tamper changes the machine of that name behind the engine's back. The zero machine is a deleted one.
func (w *world) tamper(name string, f func(*machine)) {
	for id, m := range w.machines {
		if m.name == name {
			f(&m)
			if w.machines[id] = m; m == (machine{}) {
				delete(w.machines, id)
			}
		}
	}
}

func (w *world) save(state *State) error {
	data, err := json.Marshal(state)
	w.mu.Lock()
	defer w.mu.Unlock()
	if err != nil || slices.Equal(data, w.disk) {
		return err
	}
	if w.disk = data; w.changed != nil {
		w.changed("a write")
	}
	return nil
}

// state reads the stored state, as a new process would.
func (w *world) state() *State {
	w.t.Helper()
	if w.disk == nil {
		return NewState()
	}
	state, err := w.engine.decodeState(w.disk, nil)
	if err != nil {
		w.t.Fatalf("the state cannot be read: %v\n%s", err, w.disk)
	}
	return state
}

func (w *world) load(text string) Request {
	w.t.Helper()
	config, diags := schema.LoadSnapshot(map[string][]byte{"main.hcl": []byte(text)}, w.engine.Types())
	if diags.HasErrors() {
		w.t.Fatalf("%v\n%s", diags, text)
	}
	vars, _ := config.Bind(nil)
	return Request{Config: config, Variables: vars}
}

func (w *world) tryPlan(text string, options Options) (*Plan, hcl.Diagnostics) {
	w.t.Helper()
	req := w.load(text)
	req.State, req.Options = w.state(), options
	return w.engine.Plan(w.t.Context(), req)
}

func (w *world) planWith(text string, options Options) *Plan {
	w.t.Helper()
	p, diags := w.tryPlan(text, options)
	if diags.HasErrors() {
		w.t.Fatal(diags)
	}
	return p
}

func (w *world) plan(text string) *Plan {
	w.t.Helper()
	return w.planWith(text, Options{})
}

// try applies a plan whose steps may fail.
func (w *world) try(p *Plan) Result {
	w.t.Helper()
	w.log = nil
	result, err := p.Apply(w.t.Context(), ApplyOptions{Save: w.save, Parallelism: 4, Observer: unobserved{}})
	if err != nil {
		w.t.Fatal(err)
	}
	return result
}

func (w *world) apply(p *Plan) {
	w.t.Helper()
	if result := w.try(p); !result.OK() {
		w.t.Fatalf("%v; skipped %q", result.Err(), ids(result.Skipped))
	}
}

// applied returns a world in which a lab has been applied.
func applied(t *testing.T, text string) *world {
	t.Helper()
	w := newWorld(t)
	w.apply(w.plan(text))
	return w
}

type unobserved struct{}

func (unobserved) Started(*Step)         {}
func (unobserved) Doing(*Step, string)   {}
func (unobserved) Note(*Step, string)    {}
func (unobserved) Waiting(*Step, string) {}
func (unobserved) Queued(*Step, string)  {}
func (unobserved) Ended(*Step, error)    {}

type run = func(context.Context, *Task) error

func addr(text string) schema.Addr {
	a, err := schema.ParseAddr(text)
	if err != nil {
		panic(err)
	}
	return a
}

func addrs(texts ...string) (all []schema.Addr) {
	for _, text := range texts {
		all = append(all, addr(text))
	}
	return all
}

func ids(steps []*Step) (all []string) {
	for _, s := range steps {
		all = append(all, s.ID)
	}
	return all
}

func actions(p *Plan) (all []string) {
	for _, c := range p.Changes {
		all = append(all, string(c.Action)+" "+c.Addr.String())
	}
	return all
}

// wantSet compares in any order.
func wantSet(t *testing.T, what string, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		t.Errorf("%s:\n got %q\nwant %q", what, got, want)
	}
}

// wantOrder requires that each step of a plan waits, however indirectly, for the one named before it.
func wantOrder(t *testing.T, p *Plan, chain ...string) {
	t.Helper()
	for n, id := range chain[1:] {
		i := slices.Index(ids(p.Steps), id)
		if i < 0 || !slices.Contains(ids(ancestry(p.Steps[i].Waits())), chain[n]) {
			t.Errorf("%q does not wait for %q in %q", id, chain[n], ids(p.Steps))
		}
	}
}
