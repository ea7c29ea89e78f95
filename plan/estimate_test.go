package plan

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"vlab/schema"
)

// minuteStep is estimated at a minute.
func minuteStep(takes time.Duration) *Step {
	return &Step{Kind: CreateStep, Addr: schema.Addr{Type: "host"}, Estimate: time.Minute, Run: func(context.Context, *Task) error {
		time.Sleep(takes)
		return nil
	}}
}

func calibrated(file string, steps ...*Step) *Plan {
	p := NewEngine().newPlan(Request{State: NewState()})
	p.Steps = steps
	p.calibrate(file)
	return p
}

func applyTimed(ctx context.Context, file string, steps ...*Step) {
	must(calibrated(file, steps...).Apply(ctx, ApplyOptions{Save: func(*State) error { return nil }, Parallelism: 4, Observer: unobserved{}}))
}

func TestEstimatesFollowTheMedianOfRecentSteps(t *testing.T) {
	const m = time.Minute
	for name, test := range map[string]struct {
		past []time.Duration
		want time.Duration
	}{
		"none":          {nil, m},
		"one":           {[]time.Duration{4 * m}, 2 * m},
		"two":           {[]time.Duration{m / 2, m / 2}, m / 2},
		"an outlier":    {[]time.Duration{2 * m, 90 * m, 2 * m}, 2 * m},
		"the bound":     {[]time.Duration{0, 0}, m / maxFactor},
		"a faster host": {append(slices.Repeat([]time.Duration{3 * m}, 40), slices.Repeat([]time.Duration{m / 2}, 14)...), m / 2},
	} {
		file := filepath.Join(t.TempDir(), "new", "timings.json")
		synctest.Test(t, func(t *testing.T) {
			for _, took := range test.past {
				applyTimed(t.Context(), file, minuteStep(took))
			}
		})
		if got := calibrated(file, minuteStep(0)).Estimate(1); got != test.want {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
	}
}

func TestOnlyLikeStepsScaleEachOther(t *testing.T) {
	for name, unlike := range map[string]func(s *Step, others *[]*Step){
		"kind":        func(s *Step, _ *[]*Step) { s.Kind = DeleteStep },
		"type":        func(s *Step, _ *[]*Step) { s.Addr.Type = "app" },
		"length":      func(s *Step, _ *[]*Step) { s.Estimate = time.Hour },
		"fixed":       func(s *Step, _ *[]*Step) { s.FixedEstimate = true },
		"destructive": func(s *Step, _ *[]*Step) { s.Destructive = true },
		"ahead":       func(s *Step, _ *[]*Step) { s.Ahead = func(context.Context, *Resource) error { return nil } },
		"together": func(s *Step, others *[]*Step) {
			other := minuteStep(4 * time.Minute)
			s.Noise, other.Noise = Noisy, Noisy
			*others = append(*others, other)
		},
	} {
		with := func(s *Step) (steps []*Step) {
			unlike(s, &steps)
			return append(steps, s)
		}
		synctest.Test(t, func(t *testing.T) {
			file := filepath.Join(t.TempDir(), "timings.json")
			s := minuteStep(4 * time.Minute)
			applyTimed(t.Context(), file, with(s)...)
			if got := calibrated(file, minuteStep(0)).Estimate(1); got != time.Minute {
				t.Errorf("%s: a plain step has learned %s", name, got)
			}
			file = filepath.Join(t.TempDir(), "timings.json")
			applyTimed(t.Context(), file, minuteStep(4*time.Minute))
			s = minuteStep(0)
			steps := with(s)
			nominal := s.Estimate
			if calibrated(file, steps...); s.Estimate != nominal {
				t.Errorf("%s: it has learned %s from a plain step", name, s.Estimate)
			}
		})
	}
}

func TestAStepThatIsCutShortTeachesNothing(t *testing.T) {
	file := filepath.Join(t.TempDir(), "timings.json")
	ctx, interrupt := context.WithCancel(t.Context())
	failed, interrupted := minuteStep(0), minuteStep(0)
	failed.Run = func(context.Context, *Task) error { return errors.New("refused") }
	interrupted.Run = func(context.Context, *Task) error { interrupt(); return nil }
	applyTimed(ctx, file, failed)
	applyTimed(ctx, file, interrupted)
	if got := readTimings(file); len(got) > 0 {
		t.Errorf("got %v", got)
	}
}

func TestUnusableTimingsAreHarmless(t *testing.T) {
	for _, content := range []string{"", "null", "[]", `{"host create": [{"nominal": 60, "ratio": 3}, 7]}`, `{"host create": [{"nominal": -1}]}`} {
		synctest.Test(t, func(t *testing.T) {
			file := filepath.Join(t.TempDir(), "timings.json")
			if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
				t.Fatal(err)
			}
			applyTimed(t.Context(), filepath.Join(file, "unwritable"), minuteStep(time.Second))
			applyTimed(t.Context(), file, minuteStep(4*time.Minute))
			if got := calibrated(file, minuteStep(0)).Estimate(1); got != 2*time.Minute {
				t.Errorf("after %q: got %s", content, got)
			}
		})
	}
}

func TestShardsAndSavedPlansIgnoreTimings(t *testing.T) {
	w := newWorld(t)
	fresh := w.plan(twoHosts)
	w.engine.TimingsFile = filepath.Join(t.TempDir(), "timings.json")
	timings{"host create together": {{30, 4}}}.appendTo(w.engine.TimingsFile)
	learned := w.plan(twoHosts)
	if fresh.Estimate(4) == learned.Estimate(4) {
		t.Fatal("the timings changed no estimate")
	}
	var addrs []schema.Addr
	for _, c := range fresh.Changes {
		addrs = append(addrs, c.Addr)
		if fresh.digests()[c.Addr] != learned.digests()[c.Addr] {
			t.Errorf("the digest of %s changed", c.Addr)
		}
	}
	if !slices.EqualFunc(fresh.groups(addrs), learned.groups(addrs), func(a, b group) bool { return a.weight == b.weight }) {
		t.Error("the weights of the shards changed")
	}
}
