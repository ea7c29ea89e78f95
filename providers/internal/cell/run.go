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

	"vlab/internal/judge"
	"vlab/internal/observe"
	"vlab/internal/record"
	"vlab/plan"
)

// run performs what the i-th environment owes to the series. It saves each run as it ends, so an
// interrupted step loses at most the run that was under way.
func (p Provider) run(ctx context.Context, task *plan.Task, i int) error {
	r, dir := task.Resource, p.dir(task.Resource)
	owed := quotaOf(r.Args, i)
	series, err := newReader(nil).measure(dir)
	if err != nil {
		return err
	}
	done := slices.DeleteFunc(series.Runs, func(run judge.Run) bool { return run.Record.Environment != owed.env })

	return observe.With(ctx, p.Host, experiments(r.Args, task.Lab)[i], task.Doing, func(ctx context.Context, s *observe.Session) error {
		if s.Fault.Spends {
			if err := task.Spend(); err != nil {
				return err
			}
		}
		for left := owed.left(done); left.total() > 0; left = owed.left(done) {
			run := &record.Run{Name: freeName(i, done), Warmup: left.warmups > 0}
			n := len(done)*len(on.Get(r.Args)) + i
			run.Delay, run.Seed = delay(seedOf(r), n, s.Period()), seedOf(r)+uint64(n)
			title := fmt.Sprintf("run %d of %d", len(done)+1, len(done)+left.total())
			if run.Warmup {
				title += " (warm-up)"
			}
			if err := s.Run(ctx, dir, run, func(phase string) { task.Doing(title + ": " + phase) }); err != nil {
				return err
			}
			if err := dir.SaveRun(run, p.Host.Redactor); err != nil {
				return err
			}
			measured, err := judge.Measure(run, dir)
			if err != nil {
				return err
			}
			done = append(done, measured)
			task.Note(title + ": " + summarize(measured, expectations(r.Args)))
			if s.Fault.Spends && len(run.Injections) > 0 {
				task.Note(s.Cluster.Addr.String() + " is now tainted, and the next apply replaces it")
				break
			}
		}
		return nil
	})
}

// freeName names the next run of the i-th environment.
func freeName(i int, done []judge.Run) string {
	for n := 1; ; n++ {
		name := fmt.Sprintf("e%d-%03d", i+1, n)
		if !slices.ContainsFunc(done, func(run judge.Run) bool { return run.Record.Name == name }) {
			return name
		}
	}
}

// delay is the wait before the fault of the n-th run. Each is uniform over the period, and steps of
// the golden ratio spread any number of them evenly. It depends only on the seed and on n, so a resumed
// series goes on as it would have.
func delay(seed uint64, n int, period time.Duration) time.Duration {
	_, phase := math.Modf(rand.New(rand.NewPCG(seed, 0)).Float64() + float64(n)*math.Phi)
	return time.Duration(phase * float64(period))
}

func seedOf(cell *plan.Resource) uint64 {
	if chosen, ok := seed.Lookup(cell.Args); ok {
		return uint64(chosen)
	}
	id := fnv.New32a()
	id.Write([]byte(cell.ID))
	return uint64(id.Sum32())
}

func summarize(run judge.Run, expected []record.Expectation) string {
	var parts []string
	for _, m := range (judge.Cell{Series: &record.Series{Expectations: expected}, Runs: []judge.Run{run}}).Main() {
		if v := run.Metrics[m.Name]; v.Missing == "" {
			parts = append(parts, m.Name+" "+m.Unit.Format(v.Number))
		}
	}
	switch {
	case run.Void != "":
		parts = append(parts, "void: "+run.Void)
	case run.Unrecovered != "":
		parts = append(parts, run.Unrecovered)
	}
	parts = []string{strings.Join(parts, ", ")}
	for _, f := range run.Findings {
		parts = append(parts, "finding: "+f.Text)
	}
	return strings.Join(parts, "; ")
}
