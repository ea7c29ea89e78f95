package plan

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"vlab/schema"
)

func randomSteps(random *rand.Rand) []*Step {
	locks := []schema.Addr{{}, addr("host.a"), addr("host.b")}
	steps := make([]*Step, 1+random.IntN(20))
	for i := range steps {
		s := &Step{ID: fmt.Sprint(i), Lock: locks[random.IntN(3)], Noise: Noise(random.IntN(3)), Estimate: time.Duration(1 + random.Int64N(1e12))}
		for _, earlier := range steps[:i] {
			switch random.IntN(12) {
			case 0:
				s.After = append(s.After, earlier)
			case 1:
				s.Finally = append(s.Finally, earlier)
			}
		}
		steps[i] = s
	}
	return steps
}

// Each step sleeps for its estimate on a fake clock.
func TestExecutorKeepsItsRules(t *testing.T) {
	for seed := range uint64(300) {
		synctest.Test(t, func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			steps, parallelism := randomSteps(random), 1+random.IntN(5)
			fails, doomed := map[*Step]bool{}, map[*Step]bool{}
			var skipped []string
			for _, s := range steps {
				fails[s] = seed%2 == 1 && random.IntN(6) == 0
				if doomed[s] = slices.ContainsFunc(s.After, func(a *Step) bool { return fails[a] || doomed[a] }); doomed[s] {
					skipped = append(skipped, s.ID)
				}
			}

			var mu sync.Mutex
			running, over, began := map[*Step]bool{}, map[*Step]bool{}, time.Now()
			result := execute(t.Context(), steps, parallelism, unobserved{}.Queued, func(_ context.Context, s *Step) error {
				mu.Lock()
				for other := range running {
					if !s.Lock.IsZero() && s.Lock == other.Lock || s.Noise != other.Noise && s.Noise != Indifferent && other.Noise != Indifferent {
						t.Errorf("seed %d: step %s overlaps %s", seed, s.ID, other.ID)
					}
				}
				for _, earlier := range ancestry(s.Waits()) {
					if !over[earlier] && !doomed[earlier] {
						t.Errorf("seed %d: step %s overtakes %s", seed, s.ID, earlier.ID)
					}
				}
				if running[s] = true; len(running) > parallelism {
					t.Errorf("seed %d: %d steps run at once", seed, len(running))
				}
				mu.Unlock()

				time.Sleep(s.Estimate)
				mu.Lock()
				defer mu.Unlock()
				delete(running, s)
				if over[s] = true; fails[s] {
					return errors.New("failed")
				}
				return nil
			})
			wantSet(t, fmt.Sprint("skipped with seed ", seed), ids(result.Skipped), skipped...)
			if took, estimate := time.Since(began), (&Plan{Steps: steps}).Estimate(parallelism); result.OK() && took != estimate {
				t.Errorf("seed %d: it took %s, and the estimate is %s", seed, took, estimate)
			}
		})
	}
}

func TestEstimate(t *testing.T) {
	p := newWorld(t).plan(twoHosts)
	// Two hosts of 30 s, four loads of 3 s, and runs of one and two minutes.
	for parallelism, want := range map[int]time.Duration{1: 252 * time.Second, 4: 153 * time.Second} {
		if got := p.Estimate(parallelism); got != want {
			t.Errorf("with %d at once it is %s, want %s", parallelism, got, want)
		}
	}
}

func TestInterruptStartsNoMoreSteps(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	result := execute(ctx, []*Step{{ID: "first"}, {ID: "second"}}, 1, unobserved{}.Queued, func(context.Context, *Step) error {
		cancel()
		return nil
	})
	wantSet(t, "done", ids(result.Done), "first")
	wantSet(t, "skipped", ids(result.Skipped), "second")
}
