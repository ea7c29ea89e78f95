package plan

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"vlab/internal/wait"
	"vlab/schema"
)

func TestAQueuedStepSaysOnceWhatHoldsItBack(t *testing.T) {
	lab := schema.Addr{Type: "cluster", Name: "lab"}
	const long = time.Minute
	for name, test := range map[string]struct {
		steps       []*Step
		parallelism int
		want        []string
	}{
		"a lock": {
			[]*Step{{ID: "a", Lock: lab, Estimate: long}, {ID: "b", Lock: lab, Estimate: long}, {ID: "c", Lock: lab}}, 4,
			[]string{"3s b: waiting for its turn on cluster.lab", "3s c: waiting for its turn on cluster.lab"},
		},
		"a short wait": {[]*Step{{ID: "a", Lock: lab, Estimate: 2 * time.Second}, {ID: "b", Lock: lab, Estimate: long}}, 4, nil},
		"noise, then the slots": {
			[]*Step{{ID: "a", Noise: Noisy, Estimate: long}, {ID: "b", Noise: NeedsQuiet, Estimate: long}, {ID: "c", Noise: NeedsQuiet}}, 1,
			[]string{
				"3s b: waiting for the steps that load the host to end", "3s c: waiting for the steps that load the host to end",
				"1m3s c: waiting for another step to end: -parallelism allows no more at once",
			},
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			var got []string
			began := time.Now()
			queued := func(s *Step, text string) { got = append(got, fmt.Sprintf("%s %s: %s", time.Since(began), s.ID, text)) }
			result := execute(t.Context(), test.steps, test.parallelism, queued, func(ctx context.Context, s *Step) error { return wait.Sleep(ctx, s.Estimate) })
			if !result.OK() || !slices.Equal(got, test.want) {
				t.Errorf("behind %s, got %q, want %q", name, got, test.want)
			}
		})
	}
}

type waitsHeard struct {
	unobserved
	said []string
}

func (w *waitsHeard) Waiting(s *Step, text string) { w.said = append(w.said, s.ID+": "+text) }

func TestTheWaitsOfAStepReachTheObserver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, heard := NewEngine().newPlan(Request{State: NewState()}), &waitsHeard{}
		p.Steps = []*Step{{ID: "roll", Run: func(ctx context.Context, _ *Task) error { return wait.Hold(ctx, 10100*time.Millisecond, "the pods") }}}
		must(p.Apply(t.Context(), ApplyOptions{Save: func(*State) error { return nil }, Observer: heard}))
		if want := []string{"roll: waiting for the pods"}; !slices.Equal(heard.said, want) {
			t.Errorf("got %q, want %q", heard.said, want)
		}
	})
}

func TestAWaitForTheLockNamesItsHolder(t *testing.T) {
	store := NewEngine().Store(t.TempDir())
	synctest.Test(t, func(t *testing.T) {
		var said []string
		ctx, stop := wait.Report(t.Context(), func(text string) { said = append(said, text) })
		time.AfterFunc(time.Minute, must(store.Lock(ctx, "apply", 0)))
		must(store.Lock(ctx, "plan", time.Hour))()
		if stop(); len(said) == 0 || !strings.HasPrefix(said[0], "waiting for the state's lock, which another vlab has (apply, process ") {
			t.Errorf("got %q", said)
		}
	})
}
