package cell

import (
	"context"
	"fmt"
	"hash/fnv"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"vlab/plan"
	"vlab/providers/internal/cell/judge"
	"vlab/providers/internal/cell/observe"
	"vlab/providers/internal/cell/record"
)

// run performs what the i-th environment owes to the series. It saves each run as it ends, so an
// interrupted step loses at most the run that was under way.
func (p Provider) run(ctx context.Context, task *plan.Task, i int) error {
	r, dir := task.Resource, p.dir(task.Resource)
	owed := quotaOf(r.Args, i)
	done, err := dir.Runs()
	if err != nil {
		return err
	}
	done = slices.DeleteFunc(done, func(run *record.Run) bool { return run.Environment != owed.env })

	return observe.With(ctx, p.Host, experiments(r.Args, task.Lab)[i], task.Doing, func(ctx context.Context, s *observe.Session) error {
		for left := owed.left(done); left.total() > 0; left = owed.left(done) {
			run := &record.Run{Name: freeName(i, done), Warmup: left.warmups > 0}
			run.Delay = delay(r, len(done)*len(on.Get(r.Args))+i, s.Period())
			title := fmt.Sprintf("run %d of %d", len(done)+1, len(done)+left.total())
			if run.Warmup {
				title += " (warm-up)"
			}
			if err := s.Run(ctx, dir, run, func(phase string) { task.Doing(title + ": " + phase) }); err != nil {
				return err
			}
			measured, err := judge.Measure(run, dir)
			if err != nil {
				return err
			}
			run.Void, run.Unrecovered = measured.Void, measured.Unrecovered != ""
			if err := dir.SaveRun(run); err != nil {
				return err
			}
			done = append(done, run)
			task.Note(title + ": " + summarize(measured, expectations(r.Args)))
		}
		return nil
	})
}

// freeName names the next run of the i-th environment.
func freeName(i int, done []*record.Run) string {
	for n := 1; ; n++ {
		name := fmt.Sprintf("e%d-%03d", i+1, n)
		if !slices.ContainsFunc(done, func(run *record.Run) bool { return run.Name == name }) {
			return name
		}
	}
}

// delay is the wait before the fault of the n-th run. Each is uniform over the period, and steps of
// the golden ratio spread any number of them evenly. It depends only on the seed and on n, so a resumed
// series goes on as it would have.
func delay(cell *plan.Resource, n int, period time.Duration) time.Duration {
	id := fnv.New64a()
	id.Write([]byte(cell.ID))
	source := id.Sum64()
	if chosen, ok := seed.Lookup(cell.Args); ok {
		source = uint64(chosen)
	}
	_, phase := math.Modf(rand.New(rand.NewPCG(source, 0)).Float64() + float64(n)*math.Phi)
	return time.Duration(phase * float64(period))
}

func summarize(run judge.Run, expected []record.Expectation) string {
	if run.Void != "" {
		return "void: " + run.Void
	}
	var parts []string
	for _, m := range (judge.Cell{Series: &record.Series{Expectations: expected}, Runs: []judge.Run{run}}).Main() {
		if v := run.Metrics[m.Name]; v.Missing == "" {
			parts = append(parts, m.Name+" "+m.Unit.Format(v.Number))
		}
	}
	if run.Unrecovered != "" {
		parts = append(parts, run.Unrecovered)
	}
	return strings.Join(parts, ", ")
}
